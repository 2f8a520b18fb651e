/*
 * GitHub's Markdown. All text may be any bytes, and shows as it is: it becomes no markup, link,
 * mention or emoji. A block has an empty line before it, unless it is the first.
 */
#pragma once

#include "console/table.h"

void markdown_heading(Buffer *out, const char *text);

/* Empty text gives no paragraph. */
void markdown_paragraph(Buffer *out, Tone tone, const char *text);

/* A list of the first few, which says how many it leaves out. None give no list. */
void markdown_list(Buffer *out, const PathList *items);

/* Frees the table. One without rows gives nothing, not even its title, which may be empty. */
void markdown_table(Buffer *out, const char *title, Table table);

/* For a table that is wider than a Table can be. A rule follows the row of titles. */
void markdown_start_block(Buffer *out);
void markdown_cell(Buffer *out, Tone tone, Bytes text);
void markdown_rule_cell(Buffer *out, bool is_right_aligned);
void markdown_end_row(Buffer *out);

/* Blocks that stay hidden until the reader asks for them. `summary` is trusted. */
void markdown_open_details(Buffer *out, const char *summary);
void markdown_close_details(Buffer *out);
