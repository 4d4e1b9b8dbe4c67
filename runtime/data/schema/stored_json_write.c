#include "runtime/data/schema/stored_json.h"

#include "runtime/data/schema/branch.h"
#include "runtime/data/schema/match.h"
#include "runtime/data/schema/stored.h"
#include "runtime/data/schema/view.h"
#include "runtime/json/print.h"

#include <math.h>

typedef struct writer {
    lr_context *cx;
    bool is_javascript;
    lr_buffer *out;
    uint64_t depth;
} writer;

static lr_status write_value(writer w, const lr_schema *declared, lr_value value);

/* The type is a record, a map or NULL. */
static lr_status write_members(writer w, const lr_schema *type, lr_row row)
{
    const bool is_record = type && type->kind == LR_SCHEMA_RECORD;
    if (is_record)
        LR_TRY(lr_match_row(w.cx, type, &row, &row));
    lr_buffer_put(w.out, '{');
    for (uint32_t i = 0; i < lr_row_width(&row); i++) {
        if (i > 0)
            lr_buffer_put(w.out, ',');
        lr_json_write_string(w.cx, lr_row_name(&row, i), LR_JSON_ESCAPE_SEPARATORS, w.out);
        lr_buffer_put(w.out, ':');
        const lr_schema *member = is_record ? type->fields[i].type : type ? type->items : NULL;
        LR_TRY(lr_blame_field(w.cx, lr_row_name(&row, i), write_value(w, member, row.cells[i])));
    }
    lr_buffer_put(w.out, '}');
    return lr_buffer_status(w.out);
}

static lr_status write_items(writer w, const lr_schema *item_type, lr_value value)
{
    lr_buffer_put(w.out, '[');
    for (uint32_t i = 0; i < value.length; i++) {
        if (i > 0)
            lr_buffer_put(w.out, ',');
        LR_TRY(value.type == LR_BYTES ? write_value(w, NULL, lr_int((int8_t)value.chars[i]))
                                      : write_value(w, item_type, value.items[i]));
    }
    lr_buffer_put(w.out, ']');
    return LR_OK;
}

static lr_status write_container(writer w, const lr_schema *declared, lr_value value)
{
    const lr_schema *type = declared ? lr_schema_for_value(declared, value) : NULL;
    if (lr_has_items(value)) {
        LR_TRY(lr_view_items(w.cx, value, &value));
        LR_TRY(lr_value_descend(w.cx, value, w.depth++));
        return write_items(w, type ? type->items : NULL, value);
    }
    lr_row members;
    LR_TRY(lr_view_members(w.cx, value, &members));
    LR_TRY(lr_value_descend(w.cx, (lr_value){ .type = LR_RECORD, .record = &members }, w.depth++));
    return write_members(w, type, members);
}

static lr_status write_value(writer w, const lr_schema *declared, lr_value value)
{
    LR_TRY(lr_to_stored(w.cx, declared, &value));
    if (lr_has_items(value) || lr_has_members(value))
        return write_container(w, declared, value);
    if (value.type == LR_BYTES)
        return write_items(w, NULL, value);
    if (lr_type_written_as(value.type) == LR_STRING) {
        lr_text text;
        LR_TRY(lr_value_text(w.cx, value, &text));
        lr_json_write_string(w.cx, text, LR_JSON_ESCAPE_SEPARATORS, w.out);
        return LR_OK;
    }
    if (lr_is(value, LR_REALS) && !isfinite(value.real) && !w.is_javascript)
        return lr_reject(w.cx, "JSON cannot hold %s", lr_value_describe(w.cx, value));
    return lr_value_write_text(w.cx, value.type == LR_FLOAT ? lr_double(value.real) : value, w.out);
}

lr_status lr_stored_json_write(lr_context *cx, const lr_schema *record, const lr_row *row,
                               bool is_javascript, lr_buffer *out)
{
    lr_row flat = *row;
    LR_TRY(lr_row_flatten_shape(cx, &flat));
    return write_members((writer){ cx, is_javascript, out }, record, flat);
}
