/* SIGINT and SIGTERM: the first asks for an orderly end, the second ends the process at once. */
#pragma once

/* Also ignores SIGPIPE, so that a closed socket or pipe is an ordinary error. */
void interrupt_install(void);

/* Asks for an orderly end as a signal does. `cause` must be a literal. */
void interrupt_request(const char *cause);

/* "SIGINT", "SIGTERM" or such a cause once one has come, else NULL. Any thread may ask. */
const char *interrupt_received(void);
