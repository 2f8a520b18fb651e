/*
 * SIGINT, SIGTERM and SIGHUP: the first asks for an orderly end, and a second ends the process at
 * once. SIGHUP is never that second one, as a closing terminal and its shell each send it.
 */
#pragma once

/* Also ignores SIGPIPE, so that a closed socket or pipe is an ordinary error. */
void interrupt_install(void);

/* Asks for an orderly end as a signal does. `cause` must be a literal. */
void interrupt_request(const char *cause);

/* The signal's name or such a cause once one has come, else NULL. Any thread may ask. */
const char *interrupt_received(void);
