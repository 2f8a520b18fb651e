/* Messages for people. They go to stderr, because stdout carries only data. */
#pragma once

#include "base/buffer.h"

/* One line. Whatever in it a terminal could act on is escaped, so it may quote any input. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes text that is known to be safe, in one piece, and frees the buffer. */
void log_block(Buffer *text);
