/* The page's style sheet and script. They are the same on every page, and hold no data. */
#pragma once

extern const char HTML_STYLE[];
extern const char HTML_SCRIPT[];
