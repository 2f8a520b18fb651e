#include "engine/closed_loop.h"

void closed_loop_fill(LoadThread *thread)
{
    int64_t now_ns = clock_now_ns();
    thread->has_lost_requests = false;
    for (bool has_sent = true; has_sent;) {
        has_sent = false;
        for (Worker *worker = thread->workers; worker; worker = worker->next) {
            Request *request = worker->idle, *next = request ? request->next_idle : NULL;
            if (request && closed_loop_send(thread, request, NULL, now_ns)) {
                worker->idle = next;
                has_sent = true;
            }
        }
    }
}
