/* ClickHouse's formats for the eye: Pretty, Vertical and Markdown. */
#pragma once

#include "requestlog/reader.h"

/* Recognises them only to say how to export the log. Try it before the delimited formats. */
extern const LogFormat DISPLAY_FORMAT;
