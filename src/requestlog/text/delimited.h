/* TSV and CSV, with names, with names and types or with the standard columns; and TSKV. */
#pragma once

#include "requestlog/reader.h"

/* It also recognises UTF-16, only to say how to convert it. Try it after all other formats. */
extern const LogFormat DELIMITED_FORMAT;
