#include "report/result_sheet.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/formats/csv.h"
#include "report/formats/markdown.h"
#include "report/result_columns.h"
#include "report/run_verdict.h"

#define ROUND_KEY "round"

/* Far more than can be swept, as sweeps multiply. It bounds what a damaged file can ask for. */
enum { MAX_SWEPT_KEYS = 64 };

typedef struct {
    const char *text; /* NULL if the run has no such value */
    double number;    /* NAN unless it is one */
} SweptValue;

typedef struct SheetRow {
    const char *facts[FACT_COUNT];
    Tone verdict_tone;
    uint64_t round;    /* 0 outside a series */
    SweptValue *swept; /* in the order of the sheet's keys, which may have grown since */
    size_t swept_count;
    double figures[RESULT_FIGURE_COUNT];
} SheetRow;

/* ---- Rows ---- */

static bool has_swept_key(const ResultSheet *sheet, const char *key)
{
    for (size_t i = 0; i < sheet->swept_keys.count; i++)
        if (bytes_equal(path_list_get(&sheet->swept_keys, i), bytes_of(key)))
            return true;
    return false;
}

static SweptValue copy_swept_value(Arena *arena, json_object *value)
{
    if (!value)
        return (SweptValue){NULL, NAN};
    bool is_number =
        json_object_is_type(value, json_type_int) || json_object_is_type(value, json_type_double);
    return (SweptValue){arena_copy(arena, bytes_of(json_object_get_string(value))),
                        is_number ? json_object_get_double(value) : NAN};
}

static void add_swept_values(ResultSheet *sheet, SheetRow *row, json_object *values)
{
    json_object_iter entry;
    json_object_object_foreachC(values, entry)
    {
        if (sheet->swept_keys.count < MAX_SWEPT_KEYS && !has_swept_key(sheet, entry.key))
            path_list_add(&sheet->swept_keys, bytes_of(entry.key));
    }
    row->swept_count = sheet->swept_keys.count;
    row->swept = arena_alloc(&sheet->arena, row->swept_count * sizeof *row->swept);
    Buffer key = {0};
    for (size_t i = 0; i < row->swept_count; i++, key.size = 0) {
        buffer_append(&key, path_list_get(&sheet->swept_keys, i));
        row->swept[i] =
            copy_swept_value(&sheet->arena, json_object_object_get(values, buffer_text(&key)));
    }
    buffer_free(&key);
}

void result_sheet_add(ResultSheet *sheet, const SavedResult *saved)
{
    const Result *result = &saved->result;
    sheet->rows = memory_grow(sheet->rows, &sheet->capacity, sheet->count + 1, sizeof(SheetRow));
    SheetRow *row = &sheet->rows[sheet->count++];
    *row = (SheetRow){.verdict_tone = run_verdict_of(result).tone, .round = result->series.round};
    Buffer text = {0};
    for (ResultFact fact = 0; fact < FACT_COUNT; fact++, text.size = 0) {
        result_fact_append(&text, fact, saved);
        row->facts[fact] = arena_copy(&sheet->arena, buffer_bytes(&text));
    }
    buffer_free(&text);
    if (result->series.values)
        add_swept_values(sheet, row, result->series.values);
    result_figures_read(row->figures, result);
}

void result_sheet_free(ResultSheet *sheet)
{
    free(sheet->rows);
    path_list_free(&sheet->swept_keys);
    arena_free(&sheet->arena);
}

static SweptValue swept_value(const SheetRow *row, size_t index)
{
    return index < row->swept_count && row->swept[index].text ? row->swept[index]
                                                              : (SweptValue){"", NAN};
}

/* ---- CSV ---- */

static bool is_fixed_key(Bytes key)
{
    bool is_fixed = bytes_equal(key, bytes_of(ROUND_KEY));
    for (ResultFact fact = 0; fact < FACT_COUNT; fact++)
        is_fixed |= bytes_equal(key, bytes_of(RESULT_FACT_KEYS[fact]));
    for (size_t i = 0; i < RESULT_FIGURE_COUNT; i++)
        is_fixed |= bytes_equal(key, bytes_of(result_figure_key(i)));
    return is_fixed;
}

static void append_csv_header(CsvWriter *csv, const ResultSheet *sheet, bool has_rounds)
{
    for (ResultFact fact = 0; fact < FACT_COUNT; fact++)
        csv_text(csv, RESULT_FACT_KEYS[fact]);
    if (has_rounds)
        csv_text(csv, ROUND_KEY);
    for (size_t i = 0; i < sheet->swept_keys.count; i++) {
        Bytes key = path_list_get(&sheet->swept_keys, i);
        char *title =
            memory_format("%s%.*s", is_fixed_key(key) ? "series." : "", (int)key.size, key.data);
        csv_text(csv, title);
        free(title);
    }
    for (size_t i = 0; i < RESULT_FIGURE_COUNT; i++)
        csv_text(csv, result_figure_key(i));
    csv_end_row(csv);
}

void result_sheet_as_csv(const ResultSheet *sheet, Buffer *out)
{
    bool has_rounds = false;
    for (size_t i = 0; i < sheet->count; i++)
        has_rounds |= sheet->rows[i].round > 0;
    CsvWriter csv = {.out = out};
    append_csv_header(&csv, sheet, has_rounds);
    for (const SheetRow *row = sheet->rows; row < sheet->rows + sheet->count; row++) {
        for (ResultFact fact = 0; fact < FACT_COUNT; fact++)
            csv_text(&csv, row->facts[fact]);
        if (has_rounds)
            csv_number(&csv, row->round ? (double)row->round : NAN);
        for (size_t i = 0; i < sheet->swept_keys.count; i++) {
            SweptValue value = swept_value(row, i);
            if (value.number < 0) /* as text, it would be guarded like a formula */
                csv_number(&csv, value.number);
            else
                csv_text(&csv, value.text);
        }
        for (size_t i = 0; i < RESULT_FIGURE_COUNT; i++)
            csv_number(&csv, row->figures[i]);
        csv_end_row(&csv);
    }
}

/* ---- Markdown ---- */

typedef enum { COLUMN_FACT, COLUMN_ROUND, COLUMN_SWEPT, COLUMN_FIGURE } ColumnKind;

typedef struct {
    Bytes title;
    ColumnKind kind;
    size_t index;
} SheetColumn;

/* `room` may hold the text. */
static const char *cell_text(const SheetRow *row, SheetColumn column, Figure *room)
{
    if (column.kind == COLUMN_FACT)
        return row->facts[column.index];
    if (column.kind == COLUMN_SWEPT)
        return swept_value(row, column.index).text;
    if (column.kind == COLUMN_ROUND)
        *room = row->round ? units_count(row->round) : (Figure){""};
    else
        *room = result_figure_shown(column.index, row->figures[column.index]);
    return room->text;
}

typedef struct {
    SheetColumn items[FACT_COUNT + 1 + MAX_SWEPT_KEYS + RESULT_FIGURE_COUNT];
    size_t count;
} SheetColumns;

static void add_if_filled(SheetColumns *columns, const ResultSheet *sheet, SheetColumn column)
{
    for (size_t i = 0; i < sheet->count; i++) {
        if (cell_text(&sheet->rows[i], column, &(Figure){""})[0]) {
            columns->items[columns->count++] = column;
            return;
        }
    }
}

static void add_if_varied(SheetColumns *columns, const ResultSheet *sheet, const char *title,
                          ResultFact fact)
{
    for (size_t i = 1; i < sheet->count; i++) {
        if (strcmp(sheet->rows[i].facts[fact], sheet->rows[0].facts[fact]) != 0) {
            columns->items[columns->count++] = (SheetColumn){bytes_of(title), COLUMN_FACT, fact};
            return;
        }
    }
}

static void choose_columns(SheetColumns *columns, const ResultSheet *sheet)
{
    add_if_filled(columns, sheet, (SheetColumn){bytes_of("File"), COLUMN_FACT, FACT_FILE});
    add_if_filled(columns, sheet, (SheetColumn){bytes_of("Name"), COLUMN_FACT, FACT_NAME});
    add_if_varied(columns, sheet, "Load", FACT_LOAD);
    add_if_varied(columns, sheet, "Hosts", FACT_HOSTS);
    add_if_filled(columns, sheet, (SheetColumn){bytes_of("Round"), COLUMN_ROUND, 0});
    for (size_t i = 0; i < sheet->swept_keys.count; i++)
        add_if_filled(columns, sheet,
                      (SheetColumn){path_list_get(&sheet->swept_keys, i), COLUMN_SWEPT, i});
    add_if_filled(columns, sheet, (SheetColumn){bytes_of("Verdict"), COLUMN_FACT, FACT_VERDICT});
    for (size_t i = 0; i < RESULT_FIGURE_COUNT; i++)
        if (result_figure_title(i))
            add_if_filled(columns, sheet,
                          (SheetColumn){bytes_of(result_figure_title(i)), COLUMN_FIGURE, i});
}

void result_sheet_as_markdown(const ResultSheet *sheet, Buffer *out)
{
    SheetColumns columns = {0};
    choose_columns(&columns, sheet);
    const SheetColumn *end = columns.items + columns.count;
    markdown_start_block(out);
    for (const SheetColumn *column = columns.items; column < end; column++)
        markdown_cell(out, TONE_PLAIN, column->title);
    markdown_end_row(out);
    for (const SheetColumn *column = columns.items; column < end; column++)
        markdown_rule_cell(out, column->kind != COLUMN_FACT);
    markdown_end_row(out);
    for (const SheetRow *row = sheet->rows; row < sheet->rows + sheet->count; row++) {
        for (const SheetColumn *column = columns.items; column < end; column++) {
            bool is_verdict = column->kind == COLUMN_FACT && column->index == FACT_VERDICT;
            markdown_cell(out, is_verdict ? row->verdict_tone : TONE_PLAIN,
                          bytes_of(cell_text(row, *column, &(Figure){""})));
        }
        markdown_end_row(out);
    }
}
