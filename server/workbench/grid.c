#include "server/workbench/grid.h"

#include "runtime/json/print.h"
#include "runtime/text/utf8.h"

#include <stdlib.h>

enum {
    MAX_COLUMNS = 500,
    MAX_SHOWN_ROWS = 1000,
    MAX_SHOWN_BYTES = 4 << 20,
    MAX_RECORD_BYTES = 64 << 20,
    MAX_CHARACTERS = 2000,
};

/* An encoded row is a series of these, each followed by its name and its text. */
typedef struct cell_head {
    size_t name_length;
    size_t text_length;
    size_t type;
} cell_head;

typedef struct column {
    lr_text name;
    uint64_t last_row; /* that had it, from 1 */
    uint64_t counts[LR_TYPE_COUNT];
} column;

struct lr_grid {
    lr_arena arena;
    column columns[MAX_COLUMNS];
    size_t column_count;
    bool has_more_columns;
    uint64_t row_count;
    json_t *shown;
    size_t shown_bytes;
};

/* ---- Encoding ---- */

static lr_text first_characters(lr_text text, size_t count)
{
    return lr_text_slice(text, 0, lr_utf8_offset(text, count));
}

/* As `--to jsonl` spells the value, but a string has no quotes or escapes. */
static lr_status spell(lr_context *cx, lr_value value, lr_text *out)
{
    if (lr_type_written_as(value.type) == LR_STRING)
        return lr_value_text(cx, value, out);
    lr_buffer json = lr_scratch(cx);
    LR_TRY(lr_json_write_value(cx, value, &json));
    *out = lr_buffer_view(&json);
    if (lr_text_starts_with(*out, LR_TEXT("\"")))
        *out = lr_text_slice(*out, 1, out->length - 1);
    return lr_buffer_status(&json);
}

static lr_status encode_cell(lr_context *cx, const lr_row *row, uint32_t slot, lr_buffer *out)
{
    lr_value value;
    LR_TRY(lr_row_read(cx, row, slot, &value));
    if (value.type == LR_JSON)
        LR_TRY(lr_json_unwrap(cx, value.json, &value));
    if (lr_is_json(value, LR_JSON_NULL))
        value = lr_null();
    lr_text text;
    LR_TRY(spell(cx, value, &text));
    text = first_characters(text, MAX_CHARACTERS + 1);
    const lr_text name = first_characters(lr_row_name(row, slot), MAX_CHARACTERS + 1);
    const cell_head head = { name.length, text.length, lr_type_written_as(value.type) };
    lr_buffer_append(out, &head, sizeof head);
    lr_buffer_text(out, name);
    lr_buffer_text(out, text);
    return lr_buffer_status(out);
}

static lr_status encode(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                        lr_buffer *out)
{
    (void)encoder;
    if (out->length > MAX_RECORD_BYTES)
        return lr_reject_as(cx, LR_FAULT_LIMIT, "this record's rows are too large to preview");
    for (uint32_t slot = 0; slot < lr_row_width(row) && slot <= MAX_COLUMNS; slot++)
        LR_TRY(encode_cell(cx, row, slot, out));
    return LR_OK;
}

const lr_encoder lr_grid_encoder = { .encode = encode };

/* ---- Collecting ---- */

lr_grid *lr_grid_new(void)
{
    lr_grid *grid = calloc(1, sizeof *grid);
    if (!grid)
        return NULL;
    grid->shown = json_array();
    if (grid->shown)
        return grid;
    free(grid);
    return NULL;
}

void lr_grid_free(lr_grid *grid)
{
    if (!grid)
        return;
    json_decref(grid->shown);
    lr_arena_release(&grid->arena);
    free(grid);
}

json_t *lr_grid_text(lr_text text)
{
    const lr_text start = first_characters(text, MAX_CHARACTERS);
    return json_pack("s%+", start.data, start.length, start.length < text.length ? "…" : "");
}

/* Moves `*at` from a guess to the column of that name which this row has yet to fill, since names
 * may repeat. It ends as MAX_COLUMNS if there is no room for a new one. */
static lr_status find_column(lr_grid *grid, lr_text name, size_t *at)
{
    for (size_t i = 0; i < grid->column_count; i++) {
        const size_t index = (*at + i) % grid->column_count;
        const column *known = &grid->columns[index];
        if (known->last_row != grid->row_count && lr_text_equal(known->name, name)) {
            *at = index;
            return LR_OK;
        }
    }
    *at = grid->column_count;
    if (*at == MAX_COLUMNS) {
        grid->has_more_columns = true;
        return LR_OK;
    }
    name.data = lr_arena_copy(&grid->arena, name);
    if (!name.data)
        return LR_NOMEM;
    grid->columns[grid->column_count++].name = name;
    return LR_OK;
}

static lr_status show_cell(json_t *cells, size_t at, lr_text text)
{
    while (json_array_size(cells) <= at)
        if (json_array_append_new(cells, json_null()) != 0)
            return LR_NOMEM;
    return json_array_set_new(cells, at, lr_grid_text(text)) == 0 ? LR_OK : LR_NOMEM;
}

static lr_text take(lr_text *rest, size_t length)
{
    const lr_text front = lr_text_slice(*rest, 0, length);
    *rest = lr_text_slice(*rest, length, rest->length);
    return front;
}

lr_status lr_grid_add(lr_grid *grid, lr_text row)
{
    json_t *cells = NULL;
    if (grid->row_count++ < MAX_SHOWN_ROWS && grid->shown_bytes < MAX_SHOWN_BYTES) {
        grid->shown_bytes += row.length;
        cells = json_array();
        if (json_array_append_new(grid->shown, cells) != 0)
            return LR_NOMEM;
    }
    for (size_t at = 0; row.length > 0; at++) {
        cell_head head;
        memcpy(&head, take(&row, sizeof head).data, sizeof head);
        LR_TRY(find_column(grid, take(&row, head.name_length), &at));
        const lr_text text = take(&row, head.text_length);
        if (at == MAX_COLUMNS)
            continue;
        grid->columns[at].last_row = grid->row_count;
        grid->columns[at].counts[head.type]++;
        if (cells && head.type != LR_NULL)
            LR_TRY(show_cell(cells, at, text));
    }
    return LR_OK;
}

/* A row that lacks the column counts as null. */
static json_t *describe_column(const column *described, uint64_t row_count)
{
    json_t *types = json_object();
    uint64_t nulls = row_count;
    for (lr_type type = LR_NULL + 1; type < LR_TYPE_COUNT; type++) {
        const uint64_t count = described->counts[type];
        nulls -= count;
        if (count > 0 &&
            json_object_set_new(types, lr_type_name(type), json_integer((json_int_t)count)) != 0) {
            json_decref(types);
            return NULL;
        }
    }
    return json_pack("{so so sI}", "name", lr_grid_text(described->name), "types", types, "nulls",
                     (json_int_t)nulls);
}

lr_status lr_grid_describe(const lr_grid *grid, json_t *reply)
{
    json_t *columns = json_array();
    int failed = json_object_set_new(reply, "columns", columns);
    for (size_t i = 0; !failed && i < grid->column_count; i++)
        failed =
            json_array_append_new(columns, describe_column(&grid->columns[i], grid->row_count));
    failed |= json_object_set(reply, "rows", grid->shown);
    failed |= json_object_set_new(reply, "more_columns", json_boolean(grid->has_more_columns));
    return failed ? LR_NOMEM : LR_OK;
}
