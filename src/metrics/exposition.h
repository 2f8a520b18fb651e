/* The figures in Prometheus's text format; no I/O. docs/metrics.md lists the names. */
#pragma once

#include "metrics/figures.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Appends the whole page. */
void exposition_write(Buffer *out, const Figures *figures);
