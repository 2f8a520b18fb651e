/* A probe reads its pair after each write, so the read cannot be stale, and Sync plays no part. */
#include <inttypes.h>

#include "verify/checks/checks.h"

static void take_write(Verification *verification, PairHistory *pair, const ProbeOperation *write)
{
    if (operation_succeeded(write)) {
        verification->acknowledged_writes++;
        pair->standing_writes++;
        pair->version = (int32_t)write->value;
        pair->last_write = *write;
        pair->has_doubt = false; /* any earlier copy now names an old version */
    } else if (!operation_was_refused(write) && write->code != ZUNIMPLEMENTED) {
        verification->doubtful_writes++;
        pair->has_doubt = true;
    }
}

static void resolve_doubt(Verification *verification, PairHistory *pair)
{
    verification->doubtful_applied++;
    pair->version++;
    pair->resolved_versions[pair->resolved_count++ % RECENT_RESOLVED_DOUBTS] = pair->version;
    pair->has_doubt = false;
}

/* The versions above `kept_version` that came from acknowledged writes. It forgets the others. */
static uint64_t take_lost_writes(PairHistory *pair, int32_t kept_version)
{
    uint64_t lost = (uint64_t)(pair->version - (kept_version > 0 ? kept_version : 0));
    for (size_t i = 0; i < RECENT_RESOLVED_DOUBTS; i++) {
        if (pair->resolved_versions[i] > 0 && pair->resolved_versions[i] > kept_version) {
            pair->resolved_versions[i] = 0;
            lost--;
        }
    }
    lost = lost < pair->standing_writes ? lost : pair->standing_writes;
    pair->standing_writes -= lost;
    return lost;
}

/* The probe goes on from what is there, so that one loss is one violation. */
static void restart_from(PairHistory *pair, const ProbeOperation *read)
{
    pair->is_missing = read->code != ZOK || read->version < 0 || read->version >= WRONG_VERSION - 1;
    pair->version = pair->is_missing ? 0 : read->version;
    pair->last_write = (ProbeOperation){0};
    pair->has_doubt = false;
}

static void report_loss(History *history, PairHistory *pair, const ProbeOperation *write,
                        const ProbeOperation *read)
{
    int32_t version = pair->version;
    uint64_t lost = take_lost_writes(pair, operation_version_read(read));
    history->verification.lost_writes += lost;
    Proof proof = PROOF(&pair->last_write, write, read);
    ProbeText name = probe_node_name(read->node);
    if (read->code == ZOK)
        history_check(history, CHECK_DURABILITY, false, proof,
                      "The node %s went back from version %" PRId32 " to %" PRId32
                      ". Acknowledged writes lost with that: %" PRIu64 ".",
                      name.text, version, read->version, lost);
    else
        history_check(history, CHECK_DURABILITY, false, proof,
                      "The node %s is gone, after it had reached version %" PRId32
                      ". Acknowledged writes lost with it: %" PRIu64 ".",
                      name.text, version, lost);
}

static bool check_content(History *history, const Round *round, const PairHistory *pair)
{
    const ProbeOperation *write = &round->operations[SLOT_OWN_WRITE],
                         *extra = &round->operations[SLOT_EXTRA_WRITE],
                         *read = &round->operations[SLOT_OWN_READ];
    if (read->value == VALUE_REFUSED && extra->value == VALUE_REFUSED) {
        if (operation_succeeded(extra)) /* then compare and set has failed instead */
            return false;
        write = extra;
    }
    return history_check(history, CHECK_DURABILITY,
                         read->version == pair->version && read->value == pair->version,
                         PROOF(write, read),
                         "The node %s shows a write that was refused, or that no probe has sent.",
                         probe_node_name(read->node).text);
}

void check_durability(History *history, const Round *round)
{
    PairHistory *pair = &history->probes[round->probe].pair;
    const ProbeOperation *write = &round->operations[SLOT_OWN_WRITE],
                         *read = &round->operations[SLOT_OWN_READ];
    take_write(&history->verification, pair, write);
    if (!operation_follows(read, write))
        return;
    int32_t version = operation_version_read(read);
    if (pair->has_doubt && version == pair->version + 1)
        resolve_doubt(&history->verification, pair);
    if (version >= pair->version) {
        if (!check_content(history, round, pair))
            restart_from(pair, read);
    } else if (operation_was_refused(write)) {
        report_loss(history, pair, write, read);
        restart_from(pair, read);
    } else {
        return; /* the write or only the read may be at fault; the next write will tell */
    }
    pair->last_read = *read;
}
