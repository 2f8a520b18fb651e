#include "run/notice.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "stats/result.h"

void notice_put(Buffer *out, const Notice *notice)
{
    buffer_printf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %s",
                  notice->stage, notice->status, notice->shard_count, notice->token, notice->seed,
                  notice->fingerprint, notice->reason.text);
}

bool notice_parse(Bytes text, Notice *notice)
{
    uint64_t *numbers[] = {&notice->stage, &notice->status, &notice->shard_count,
                           &notice->token, &notice->seed,   &notice->fingerprint};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        Bytes word = text_split(&text, ' ');
        char digits[24];
        snprintf(digits, sizeof digits, "%.*s", BYTES_SHOWN(word));
        if (!text_to_unsigned(digits, numbers[i]))
            return false;
    }
    snprintf(notice->reason.text, sizeof notice->reason.text, "%.*s",
             (int)(text.size < sizeof(Error) ? text.size : sizeof(Error)), text.data);
    return notice->stage <= STAGE_CLEANED && notice->status < RUN_STATUS_COUNT;
}

const char *notice_difference(const Notice *a, const Notice *b)
{
    if (a->shard_count != b->shard_count)
        return "number of shards";
    if (a->fingerprint != b->fingerprint)
        return "workload, log, limit or threshold";
    return a->seed != b->seed ? "seed" : NULL;
}
