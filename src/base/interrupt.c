#include "base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"

/* timeout(1) signals its child and then the whole group: such an echo is not a second request. */
#define ECHO_WINDOW_NS (20 * NS_PER_MS)

static atomic_int first_signal;
static _Atomic int64_t first_signal_ns;
static const char *_Atomic requested_cause;

static void on_signal(int number)
{
    int64_t now_ns = clock_now_ns(), first_ns = 0;
    if (atomic_compare_exchange_strong(&first_signal_ns, &first_ns, now_ns)) {
        first_signal = number;
    } else if (number != SIGHUP && now_ns - first_ns > ECHO_WINDOW_NS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupt_install(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction inherited;
    sigaction(SIGHUP, NULL, &inherited);
    if (inherited.sa_handler != SIG_IGN) /* as it is under nohup */
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

void interrupt_request(const char *cause)
{
    requested_cause = cause;
}

const char *interrupt_received(void)
{
    int number = first_signal;
    if (!number)
        return requested_cause;
    return number == SIGINT ? "SIGINT" : number == SIGHUP ? "SIGHUP" : "SIGTERM";
}
