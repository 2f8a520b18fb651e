/* JSON's syntax, with strings as raw bytes and numbers as text. */
#pragma once

#include "requestlog/text/scanner.h"

enum { MAX_JSON_DEPTH = 64 };

/* Passes blanks, and returns the byte after them without passing it; -1 if the bytes run out. */
int json_peek(Scanner *scanner);

/* Passes any value. An array or object becomes one nested cell. */
bool json_scan_value(Scanner *scanner, Cell *value);

/* Passes a key and its colon. */
bool json_scan_key(Scanner *scanner, Cell *key);

/*
 * Passes the array or object at the scanner. The cells are its values, or its keys and values in
 * turn. After a failure they are those before the bad one.
 */
bool json_scan_row(Scanner *scanner, Cells *cells);

/* Unescapes the cells by overwriting the bytes that were scanned. */
void json_decode(Cells *cells);
