/* The style sheets and the scripts, as the build joins them. They are the same on every page. */
#pragma once

extern const char HTML_STYLE[];
extern const char HTML_SCRIPT[];
