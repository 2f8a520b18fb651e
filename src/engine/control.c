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

OFF_PATH int64_t control_stopped_ns(Control *control)
{
    pthread_mutex_lock(&control->lock);
    int64_t moment_ns = control->stop_reason == STOP_NONE ? NEVER_NS : control->stopped_ns;
    pthread_mutex_unlock(&control->lock);
    return moment_ns;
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

static bool keep_example(Control *control, ExampleSubject subject, const Error *error)
{
    if (control->examples_by_subject[subject] == EXAMPLES_PER_SUBJECT)
        return false;
    control->examples_by_subject[subject]++;
    control->examples[control->example_count++] = *error;
    return true;
}

void control_offer_example(Control *control, int32_t code, const Error *error)
{
    pthread_mutex_lock(&control->lock);
    uint8_t *kept = &control->examples_by_code[error_code_index(code)];
    if (*kept < EXAMPLES_PER_CODE)
        *kept += keep_example(control, EXAMPLE_OF_REQUEST, error);
    pthread_mutex_unlock(&control->lock);
}

void control_offer_session_example(Control *control, ExampleSubject subject, const Error *error)
{
    pthread_mutex_lock(&control->lock);
    bool is_new = true;
    for (size_t i = 0; i < control->example_count && is_new; i++)
        is_new = strcmp(control->examples[i].text, error->text) != 0;
    if (is_new)
        keep_example(control, subject, error);
    pthread_mutex_unlock(&control->lock);
}
