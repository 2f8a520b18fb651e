#include "engine/control.h"

OFF_PATH void control_stop(Control *control, StopReason reason, int64_t moment_ns)
{
    pthread_mutex_lock(&control->lock);
    if (control->stop_reason == STOP_NONE) {
        control->stop_reason = reason;
        control->stopped_ns = moment_ns;
    }
    pthread_mutex_unlock(&control->lock);
}

OFF_PATH void control_fail(Control *control, const Error *error)
{
    pthread_mutex_lock(&control->lock);
    if (!control->failed)
        control->failure = *error;
    control->failed = true;
    pthread_mutex_unlock(&control->lock);
    control_stop(control, STOP_FAILURE, clock_now_ns());
}

OFF_PATH void control_fail_for_loss(Control *control, const Error *cause)
{
    Error error;
    error_set(&error, "%s; to reconnect and go on, give --continue_on_errors", cause->text);
    control_fail(control, &error);
}

void control_offer_example(Control *control, int32_t code, const Error *error)
{
    pthread_mutex_lock(&control->lock);
    uint8_t *kept = &control->examples_by_code[error_code_index(code)];
    if (control->example_count < MAX_ERROR_EXAMPLES && *kept < EXAMPLES_PER_CODE) {
        control->examples[control->example_count++] = *error;
        ++*kept;
    }
    pthread_mutex_unlock(&control->lock);
}

OFF_PATH void control_note_reply(Control *control, int64_t now_ns)
{
    int64_t last_ns = control->last_reply_ns;
    while (last_ns < now_ns &&
           !atomic_compare_exchange_weak(&control->last_reply_ns, &last_ns, now_ns))
        continue;
    if (!control->in_outage && now_ns - last_ns < OUTAGE_MIN_SILENCE_NS)
        return;
    pthread_mutex_lock(&control->lock);
    outage_log_reply(&control->outages, last_ns, now_ns);
    control->in_outage = control->outages.is_open;
    pthread_mutex_unlock(&control->lock);
}

OFF_PATH void control_note_trouble(Control *control, int64_t now_ns, uint64_t sessions_lost,
                                   uint64_t unknown_writes)
{
    pthread_mutex_lock(&control->lock);
    outage_log_trouble(&control->outages, control->last_reply_ns, now_ns, sessions_lost,
                       unknown_writes);
    control->in_outage = true;
    pthread_mutex_unlock(&control->lock);
}
