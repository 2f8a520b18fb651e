#include "run/substitutes.h"

#include "console/log.h"

static void note_single_reads(MultiReads reads, Dialect dialect, const char *label)
{
    if (reads.any && !dialect_can_multi_read(dialect, false)) {
        log_line("Note: %s has no MultiRead, so the reads of a multi go as pipelined single "
                 "requests",
                 label);
        return;
    }
    if (reads.with_watch && !dialect_can_multi_read(dialect, true))
        log_line("Note: %s sets no watches inside a MultiRead, so a multi with a watch goes as "
                 "pipelined single requests",
                 label);
    if (reads.with_exists && !dialect_can_multi_exists(dialect))
        log_line("Note: %s takes no Exists inside a MultiRead, so a multi with an exists goes as "
                 "pipelined single requests",
                 label);
}

void substitutes_note(const RequestMix *requests, const Pool *pool)
{
    MultiReads reads = request_mix_multi_reads(requests);
    for (size_t index = 0; index < pool->endpoints->count; index++) {
        const Session *session = pool_first_session(pool, index);
        if (!pool_is_down(pool, index))
            note_single_reads(reads, session->dialect, session_endpoint(session)->label);
    }
    const RequestSpec *skewed = request_mix_find_dynamic_zipf(requests);
    if (skewed)
        log_line("Note: %s: a create adds to these paths, so they are divided among the workers, "
                 "and under zipf each worker has its own hot nodes",
                 config_location(skewed->source));
}
