#include "run/substitutes.h"

#include "report/log.h"

void substitutes_note(const RequestMix *requests, const Pool *pool)
{
    for (size_t index = 0; index < pool->endpoints->count; index++) {
        const Session *session = pool_first_session(pool, index);
        const char *label = session_endpoint(session)->label;
        if (!dialect_can_multi_read(session->dialect, false) &&
            request_mix_has_multi_read(requests, false))
            log_line("Note: %s has no MultiRead, so the reads of a multi go as pipelined single "
                     "requests",
                     label);
        else if (!dialect_can_multi_read(session->dialect, true) &&
                 request_mix_has_multi_read(requests, true))
            log_line("Note: %s sets no watches inside a MultiRead, so a multi with a watch goes as "
                     "pipelined single requests",
                     label);
    }
}
