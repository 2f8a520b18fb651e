#include "shard/shard_status.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "result/result.h"

void shard_status_put(Buffer *out, const ShardStatus *status)
{
    buffer_printf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %s",
                  status->phase, status->run_status, status->shard_count, status->token,
                  status->seed, status->fingerprint, status->reason.text);
}

bool shard_status_parse(Bytes text, ShardStatus *status)
{
    uint64_t *numbers[] = {&status->phase, &status->run_status, &status->shard_count,
                           &status->token, &status->seed,       &status->fingerprint};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        Bytes word = text_split(&text, ' ');
        char digits[24];
        snprintf(digits, sizeof digits, "%.*s", BYTES_SHOWN(word));
        if (!text_to_unsigned(digits, numbers[i]))
            return false;
    }
    snprintf(status->reason.text, sizeof status->reason.text, "%.*s",
             (int)(text.size < sizeof(Error) ? text.size : sizeof(Error)), text.data);
    return status->phase <= SHARD_CLEANED && status->run_status < RUN_STATUS_COUNT;
}

const char *shard_status_difference(const ShardStatus *a, const ShardStatus *b)
{
    if (a->shard_count != b->shard_count)
        return "number of shards";
    if (a->fingerprint != b->fingerprint)
        return "workload, log, limit or threshold";
    return a->seed != b->seed ? "seed" : NULL;
}
