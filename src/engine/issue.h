/* Internal to engine/: sends one request, for the closed loop and the open loop alike. */
#pragma once

#include "engine/thread_state.h"

/* Has the source fill the record with its next request, and sends that. False if that failed the
 * run. */
bool issue_request(LoadThread *thread, Session *session, Request *request);
