/* Messages for people. They go to stderr, because stdout carries only data. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* One line. Whatever in it a terminal could act on is escaped, so it may quote any input. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* As log_line, for the steps of a run that scripts follow. While the log is brief, it is left out.
 */
void log_detail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_set_brief(bool is_brief);
bool log_is_brief(void);

/* Writes text that is known to be safe, in one piece, and frees the buffer. */
void log_block(Buffer *text);

/* Draws safe text over the terminal's last line. Any message wipes it first. */
void log_status(Bytes line);
void log_wipe_status(void);

/* Data, for stdout. It is flushed, so that it keeps its place among the messages. */
bool log_data(Bytes data, Error *error);
