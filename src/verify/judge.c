#include "verify/judge.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "verify/checks/checks.h"
#include "verify/plan.h"

/* The first is short, so that an expiry can be seen as early in the run as the timeout allows. */
#define FIRST_SESSION_NS (1 * NS_PER_SECOND)
#define LATER_SESSION_NS (10 * NS_PER_SECOND)

void judge_init(History *history, JudgeSettings settings)
{
    size_t probe_count = judge_probe_count(settings.member_count);
    *history = (History){.members = settings.members,
                         .member_count = settings.member_count,
                         .wall_clock_offset_ns = settings.wall_clock_offset_ns,
                         .probes = memory_zeroed(probe_count, sizeof(ProbeHistory)),
                         .probe_count = probe_count,
                         .highest_doubtful_counter_version = -1,
                         .verification = {.is_present = true, .verdict = VERIFICATION_UNDECIDED}};
    for (size_t i = 0; i < probe_count; i++)
        history->probes[i].sequential_number = -1;
}

void judge_free(History *history)
{
    free(history->probes);
    history->probes = NULL;
}

/* ---- Sessions ---- */

void judge_session_began(History *history, size_t index, int64_t timeout_ns, int64_t now_ns)
{
    ProbeHistory *probe = &history->probes[index];
    probe->session = (SessionHistory){.began_ns = now_ns, .timeout_ns = timeout_ns};
    probe->session_count++;
    for (size_t i = 0; i < EPHEMERALS_PER_PROBE; i++) {
        EphemeralHistory *ephemeral = &probe->ephemerals[i];
        if (ephemeral->state == EPHEMERAL_CREATING) {
            ephemeral->state = EPHEMERAL_ABSENT; /* if it was made, it goes unobserved */
        } else if (ephemeral->state == EPHEMERAL_OWNED) {
            ephemeral->state = EPHEMERAL_ORPHANED;
            ephemeral->orphaned_ns = now_ns;
        }
    }
}

void judge_session_resumed(History *history, size_t probe, bool finds_missed_events)
{
    SessionHistory *session = &history->probes[probe].session;
    session->stale_syncs_in_a_row = 0;
    if (!finds_missed_events) {
        session->watch.must_fire = false;
        session->watch.allowed_events++;
    }
}

void judge_connection_lost(History *history, int64_t now_ns)
{
    history->steady_since_ns = now_ns;
}

/* An abandoned session's node takes long to go, so only one is awaited at a time. */
SessionFate judge_session_fate(History *history, size_t index, int64_t now_ns)
{
    ProbeHistory *probe = &history->probes[index];
    int64_t length_ns = probe->session_count == 1 ? FIRST_SESSION_NS : LATER_SESSION_NS;
    if (history->phase != PHASE_PROBING || now_ns - probe->session.began_ns < length_ns)
        return SESSION_GOES_ON;
    EphemeralHistory *owned = probe_find_ephemeral(probe, EPHEMERAL_OWNED);
    if (!owned || !probe_find_ephemeral(probe, EPHEMERAL_ABSENT))
        return SESSION_TO_CLOSE;
    owned->is_left_to_expire = true;
    return SESSION_TO_ABANDON;
}

/* ---- Rounds ---- */

/* The first one below `end`, or `end`. */
static Check find_untried_check(const History *history, Check end)
{
    Check check = 0;
    while (check < end &&
           (history->verification.checks[check].checked || history_skips(history, check)))
        check++;
    return check;
}

bool judge_wants_round(const History *history, size_t index)
{
    const ProbeHistory *probe = &history->probes[index];
    if (history->phase == PHASE_COMPARING)
        return index < history->member_count && probe->compared_pairs < history->probe_count;
    if (probe->pair.is_missing)
        return false;
    return history->phase == PHASE_PROBING || !probe->is_settled ||
           (find_untried_check(history, CHECK_MEMBERS_AGREE) != CHECK_MEMBERS_AGREE &&
            verification_violations(&history->verification) == 0);
}

void judge_plan_round(History *history, size_t probe, ProbeConnection connection, int64_t now_ns,
                      Round *round)
{
    *round = (Round){.probe = probe, .connection = connection, .started_ns = now_ns};
    if (history->phase == PHASE_COMPARING) {
        plan_final_round(history, round);
    } else {
        plan_round(history, round);
        history->probes[probe].is_settled = false;
    }
}

static bool is_unsupported_create(const ProbeOperation *create)
{
    return create->code == ZUNIMPLEMENTED || create->code == ZEPHEMERALONLOCALSESSION;
}

static void notice_missing_features(History *history, const Round *round)
{
    const ProbeOperation *operations = round->operations, *extra = &operations[SLOT_EXTRA_WRITE];
    if (operations[SLOT_OWN_WRITE].code == ZUNIMPLEMENTED)
        history_skip(history, CHECK_ATOMICITY, "the server has no Multi");
    if (operations[SLOT_SYNC].code == ZUNIMPLEMENTED)
        history_skip(history, CHECK_READ_AFTER_SYNC, "the server has no Sync");
    if (operations[SLOT_COUNTER_BEFORE].code == ZUNIMPLEMENTED)
        history_skip(history, CHECK_WATCHES, "the server has no watches");
    if (is_unsupported_create(&operations[SLOT_EPHEMERAL_WRITE]))
        history_skip(history, CHECK_EPHEMERALS, "the server has no ephemeral nodes");
    if (extra->action == ACTION_CREATE &&
        (is_unsupported_create(extra) || (extra->code == ZOK && extra->value < 0)))
        history->verification.lacks_sequential_nodes = true;
}

/* What the probe's next round builds on. */
static void carry_over(const History *history, ProbeHistory *probe, const Round *round)
{
    const ProbeOperation *counter = &round->operations[SLOT_COUNTER_AFTER],
                         *extra = &round->operations[SLOT_EXTRA_WRITE],
                         *write = &round->operations[SLOT_OWN_WRITE];
    if (operation_succeeded(counter) && counter->version >= 0 && counter->version < WRONG_VERSION)
        probe->counter_version = counter->version;
    if (extra->action == ACTION_CREATE && extra->code == ZOK)
        probe->sequential_number = extra->value;
    else if (extra->action == ACTION_REMOVE && operation_is_decided(extra))
        probe->sequential_number = -1;
    probe->is_settled = history->phase == PHASE_SETTLING && !probe->pair.has_doubt &&
                        probe->pair.last_read.sent_ns >= history->settling_since_ns &&
                        probe->pair.last_read.sent_ns == write->sent_ns;
}

/* One that a failure has spoilt is planned again. */
static void take_final_round(History *history, const Round *round)
{
    for (size_t slot = SLOT_FINAL_COUNTER; slot < SLOT_COUNT; slot++)
        if (round->operations[slot].action != ACTION_NONE &&
            !operation_follows(&round->operations[slot], &round->operations[SLOT_BARRIER]))
            return;
    check_members_agree(history, round);
    history->probes[round->probe].compared_pairs += PAIRS_PER_FINAL_ROUND;
}

void judge_take_round(History *history, const Round *round)
{
    static RoundCheck *const CHECKS[] = {
        check_durability,    check_atomicity, check_compare_and_set, check_read_after_sync,
        check_session_order, check_watches,   check_ephemerals};
    if (history->phase == PHASE_COMPARING) {
        take_final_round(history, round);
        return;
    }
    notice_missing_features(history, round);
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++)
        CHECKS[i](history, round);
    carry_over(history, &history->probes[round->probe], round);
}

/* ---- The end ---- */

void judge_begin_settling(History *history, int64_t now_ns)
{
    history->phase = PHASE_SETTLING;
    history->settling_since_ns = now_ns;
}

bool judge_begin_comparing(History *history)
{
    for (size_t i = 0; i < history->probe_count; i++)
        if (!history->probes[i].is_settled && !history->probes[i].pair.is_missing)
            return false;
    history->phase = PHASE_COMPARING;
    return true;
}

static void list_members(History *history)
{
    Verification *verification = &history->verification;
    Buffer unreachable = {0};
    for (size_t i = 0; i < history->member_count && history->phase == PHASE_COMPARING; i++) {
        if (judge_wants_round(history, i))
            buffer_printf(&unreachable, "%s%s", unreachable.size ? ", " : "", history->members[i]);
        else
            verification->members_compared++;
    }
    snprintf(verification->unreachable_members, sizeof verification->unreachable_members, "%s",
             buffer_text(&unreachable));
    buffer_free(&unreachable);
}

void judge_conclude(History *history, const char *last_failure)
{
    Verification *verification = &history->verification;
    list_members(history);
    Check untried = find_untried_check(history, CHECK_COUNT);
    Buffer reason = {0};
    if (verification_violations(verification))
        verification->verdict = VERIFICATION_FAIL;
    else if (verification->members_compared == 0)
        buffer_printf(
            &reason, "the service did not serve the probes at the end, so it may have lost writes");
    else if (untried != CHECK_COUNT)
        buffer_printf(&reason, "the service answered no probe that checks %s", check_name(untried));
    else
        verification->verdict = VERIFICATION_PASS;
    if (reason.size && last_failure[0])
        buffer_printf(&reason, " (the last failure was on %.280s)", last_failure);
    snprintf(verification->undecided_reason, sizeof verification->undecided_reason, "%s",
             buffer_text(&reason));
    buffer_free(&reason);
}
