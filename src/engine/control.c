#include "engine/control.h"

void control_stop(Control *control, StopReason reason, int64_t moment_ns)
{
    pthread_mutex_lock(&control->lock);
    if (control->stop_reason == STOP_NONE) {
        control->stop_reason = reason;
        control->ended_ns = moment_ns;
    }
    pthread_mutex_unlock(&control->lock);
}

void control_fail(Control *control, const Error *error)
{
    pthread_mutex_lock(&control->lock);
    if (!control->failed)
        control->failure = *error;
    control->failed = true;
    pthread_mutex_unlock(&control->lock);
    control_stop(control, STOP_FAILURE, clock_now_ns());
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
