/* What surrounds a JSON log's rows: nothing, an array, or a document with "meta" and "data". */
#pragma once

#include "requestlog/text/columns.h"

typedef enum { FRAME_NONE, FRAME_LINES, FRAME_ARRAY, FRAME_DOCUMENT } JsonFrame;

/* Tells the frame and where it starts. FRAME_NONE if `head` is no JSON log. */
JsonFrame json_frame_detect(Bytes head, size_t *title_bytes);

/* Passes blanks, commas and byte order marks, and returns the next byte as json_peek does. */
int json_frame_skip_gap(Scanner *scanner);

/* Passes a document up to its first row. `names` gets those that "meta" lists, if any. */
bool json_frame_scan_opening(Scanner *scanner, Cells *names);

/* Passes a document from the bracket after its last row to its end. */
bool json_frame_scan_closing(Scanner *scanner);
