#include "runtime/data/schema/fit.h"

#include "runtime/data/schema/bigquery_spelling.h"
#include "runtime/data/schema/branch.h"
#include "runtime/data/schema/match.h"
#include "runtime/data/schema/scalar.h"
#include "runtime/data/schema/stored_spelling.h"
#include "runtime/data/schema/view.h"
#include "runtime/json/print.h"
#include "runtime/number/decimal.h"
#include "runtime/number/parse.h"

typedef struct fitting {
    lr_context *cx;
    lr_fit_rule rule; /* LR_FIT_DECLARED or LR_FIT_LOSSLESS; the others are variants of those */
    bool is_bigquery_json;
    bool is_input;
    lr_types blank_is_null; /* for fields of these types */
    uint64_t depth;
} fitting;

static lr_status fit_value(fitting f, const lr_schema *declared, lr_value *value);

/* The commonest case, which also keeps a lazy string lazy. */
static inline bool fits_already(lr_types kept_types, const lr_value *value)
{
    return lr_is(*value, kept_types) ||
           (value->type == LR_LAZY_SCALAR && (kept_types & LR_A(STRING)) && value->chars[0] == '"');
}

/* The next commonest, in a file of CSV: text that plainly spells the field's kind of number. */
static inline bool reads_as_number(lr_type type, lr_value *value)
{
    if (value->type != LR_STRING || value->flags != 0)
        return false;
    int64_t whole = 0;
    double real = 0;
    if ((type == LR_LONG || type == LR_INT) && lr_parse_long(lr_chars(*value), &whole) &&
        (type == LR_LONG || whole == (int32_t)whole))
        *value = (lr_value){ .type = (uint8_t)type, .integer = whole };
    else if (type == LR_DOUBLE && lr_parse_double(lr_chars(*value), &real))
        *value = lr_double(real);
    return value->type != LR_STRING;
}

static lr_status refuse_extras(lr_context *cx, const lr_match *match, const lr_row *row)
{
    for (uint32_t i = 0; i < match->extra_count; i++) {
        lr_value value = row->cells[match->extras[i]];
        LR_TRY(lr_view_plain(cx, &value));
        if (value.type != LR_NULL)
            return lr_reject(cx, "the schema has no field for `%.*s`",
                             LR_SHOW(lr_row_name(row, match->extras[i])));
    }
    return LR_OK;
}

static lr_status blame_field(lr_context *cx, const lr_field *field, bool is_missing)
{
    if (is_missing)
        return lr_reject(cx, "field `%.*s` is required, and there is no such column",
                         LR_SHOW(field->name));
    return lr_blame_field(cx, field->name, LR_REJECT);
}

/* The mark stays, because a row that `--schema` has fitted is then fitted to its table. */
static lr_status fit_omitted(fitting f, const lr_schema *type, lr_value *value)
{
    *value = lr_null();
    if (!type->has_default || type->is_repeated)
        LR_TRY(fit_value(f, type, value));
    value->flags = LR_IS_OMITTED;
    return LR_OK;
}

static lr_status fit_row(fitting f, const lr_schema *record, lr_match_rule by, const lr_row *row,
                         lr_row *out)
{
    const bool is_lossless = f.rule == LR_FIT_LOSSLESS;
    const lr_match *match =
        lr_match_columns(f.cx, record, is_lossless ? LR_MATCH_NEAREST : by, row->shape);
    lr_value *cells = lr_arena_alloc(&f.cx->arena, record->count * sizeof *cells);
    if (!match || !cells)
        return LR_NOMEM;
    if (is_lossless && !f.is_input)
        LR_TRY(refuse_extras(f.cx, match, row));
    const lr_value missing = { LR_NULL, record->bigquery_fields ? LR_IS_OMITTED : 0 };
    for (uint32_t i = 0; i < record->count; i++) {
        const bool is_missing = match->slots[i] == LR_MISSING;
        lr_move(&cells[i], is_missing ? &missing : &row->cells[match->slots[i]]);
        if (LR_LIKELY(fits_already(match->kept_types[i], &cells[i])) ||
            (!f.is_bigquery_json && reads_as_number(match->plain_types[i], &cells[i])))
            continue;
        const lr_field *field = &record->fields[i];
        const lr_status status = LR_UNLIKELY(cells[i].flags & LR_IS_OMITTED)
                                     ? fit_omitted(f, field->type, &cells[i])
                                     : fit_value(f, field->type, &cells[i]);
        if (status != LR_OK)
            return status == LR_REJECT ? blame_field(f.cx, field, is_missing) : status;
    }
    *out = (lr_row){ match->shape, cells, record->count };
    return LR_OK;
}

static lr_status fit_record(fitting f, const lr_schema *type, lr_value *value)
{
    lr_row *row = LR_NEW(&f.cx->arena, lr_row);
    if (!row)
        return LR_NOMEM;
    const lr_match_rule by = value->type == LR_RECORD ? LR_MATCH_FIRST : LR_MATCH_EXACT;
    LR_TRY(lr_view_members(f.cx, *value, row));
    *value = (lr_value){ .type = LR_RECORD, .record = row };
    LR_TRY(lr_value_descend(f.cx, *value, f.depth++));
    return fit_row(f, type, by, row, row);
}

static lr_status fit_array(fitting f, const lr_schema *type, lr_value *value)
{
    LR_TRY(lr_view_items(f.cx, *value, value));
    LR_TRY(lr_value_descend(f.cx, *value, f.depth++));
    for (uint32_t i = 0; i < value->length; i++)
        LR_TRY(fit_value(f, type->items, &value->items[i]));
    return LR_OK;
}

static lr_status fit_map(fitting f, const lr_schema *type, lr_value *value)
{
    lr_row members;
    LR_TRY(lr_view_members(f.cx, *value, &members));
    lr_map *map = LR_NEW(&f.cx->arena, lr_map);
    lr_value *entries = LR_NEW_ARRAY(&f.cx->arena, lr_value, 2 * (size_t)lr_row_width(&members));
    if (!map || !entries)
        return LR_NOMEM;
    *map = (lr_map){ entries, lr_row_width(&members) };
    *value = (lr_value){ .type = LR_MAP, .map = map };
    LR_TRY(lr_value_descend(f.cx, *value, f.depth++));
    for (uint32_t i = 0; i < map->count; i++, entries += 2) {
        entries[0] = lr_string(lr_row_name(&members, i));
        entries[1] = members.cells[i];
        LR_TRY(fit_value(f, type->keys, &entries[0]));
        LR_TRY(fit_value(f, type->items, &entries[1]));
    }
    return LR_OK;
}

/* A table holds a map as repeated records of `key` and `value`. */
static lr_status fit_pairs(fitting f, const lr_schema *type, lr_value *value)
{
    const lr_map *map = value->map;
    lr_value *items = LR_NEW_ARRAY(&f.cx->arena, lr_value, map->count);
    lr_row *pairs = LR_NEW_ARRAY(&f.cx->arena, lr_row, map->count);
    if (!items || !pairs)
        return LR_NOMEM;
    for (size_t i = 0; i < map->count; i++) {
        pairs[i] = lr_row_empty(f.cx);
        LR_TRY(lr_row_add_named(f.cx, &pairs[i], LR_TEXT("key"), map->entries[2 * i]));
        LR_TRY(lr_row_add_named(f.cx, &pairs[i], LR_TEXT("value"), map->entries[2 * i + 1]));
        items[i] = (lr_value){ .type = LR_RECORD, .record = &pairs[i] };
    }
    *value = lr_sequence(LR_LIST, items, map->count);
    return fit_array(f, type, value);
}

/* For a store, a double would cost a JSON number its later digits. */
static lr_status make_plain(fitting f, const lr_schema *type, lr_value *value)
{
    const bool is_lazy_number = value->type == LR_LAZY_SCALAR &&
                                (f.rule == LR_FIT_LOSSLESS || f.is_bigquery_json) &&
                                (value->chars[0] == '-' || lr_is_digit(value->chars[0]));
    const bool needs_digits = type->kind == LR_SCHEMA_DECIMAL ||
                              (type->kind == LR_SCHEMA_TIMESTAMP && f.is_bigquery_json);
    if (!needs_digits || !(is_lazy_number || lr_is_json(*value, LR_JSON_NUMBER)))
        return lr_view_plain(f.cx, value);
    const lr_decimal *decimal = NULL;
    LR_TRY(lr_decimal_parse(f.cx, is_lazy_number ? lr_chars(*value) : lr_json_chars(value->json),
                            &decimal));
    *value = lr_decimal_value(decimal);
    return LR_OK;
}

static bool counts_as_null(fitting f, const lr_schema *type, lr_value value)
{
    return value.type == LR_NULL ||
           (value.type == LR_STRING && (f.blank_is_null >> lr_schema_value_type(type) & 1) &&
            lr_text_trim(lr_chars(value)).length == 0);
}

static lr_status fit_present(fitting f, const lr_schema *type, bool is_json, lr_value *value)
{
    switch (type->kind) {
    case LR_SCHEMA_RECORD:
        return lr_has_members(*value) ? fit_record(f, type, value) : LR_MISMATCH;
    case LR_SCHEMA_MAP:
        return lr_has_members(*value) ? fit_map(f, type, value) : LR_MISMATCH;
    case LR_SCHEMA_ARRAY:
        if (value->type == LR_MAP && lr_schema_holds_pairs(type))
            return fit_pairs(f, type, value);
        return lr_has_items(*value) ? fit_array(f, type, value) : LR_MISMATCH;
    default:
        is_json |= f.is_bigquery_json && type->kind != LR_SCHEMA_JSON;
        return lr_fit_scalar(f.cx, type, f.rule, is_json, value);
    }
}

static lr_status fit_value(fitting f, const lr_schema *declared, lr_value *value)
{
    const lr_schema *type = lr_schema_plain(declared);
    const bool is_json = value->type == LR_JSON;
    const bool is_bare_text = value->type == LR_STRING;
    f.is_bigquery_json |= (value->flags & LR_IS_BIGQUERY_JSON) != 0;
    LR_TRY(make_plain(f, type, value));
    const lr_value given = *value;
    if (LR_UNLIKELY(f.rule == LR_FIT_LOSSLESS && lr_schema_is_choice(declared)))
        type = lr_schema_for_value(declared, given);
    if (f.is_bigquery_json)
        LR_TRY(lr_read_bigquery_spelling(f.cx, type, is_bare_text, value));
    if (f.is_input)
        LR_TRY(lr_read_stored_spelling(f.cx, type, value));
    lr_status status = LR_OK;
    if (!counts_as_null(f, type, *value))
        status = fit_present(f, type, is_json, value);
    else if (type->is_repeated)
        *value = lr_sequence(LR_LIST, NULL, 0);
    else if (lr_schema_is_nullable(declared))
        *value = lr_null();
    else
        status = LR_MISMATCH;
    if (status != LR_MISMATCH)
        return status;
    return lr_reject(f.cx, "%s does not fit the type `%s`", lr_value_describe(f.cx, given),
                     lr_schema_kind_name(type->kind));
}

static fitting fitting_for(lr_context *cx, const lr_schema *type, lr_fit_rule rule)
{
    const bool is_input = rule == LR_FIT_INPUT;
    const lr_types refusing_blanks = rule == LR_FIT_DECLARED ? LR_A(DECIMAL) | LR_TEMPORALS
                                     : is_input              ? LR_TEMPORALS
                                                             : 0;
    return (fitting){ cx, is_input || rule == LR_FIT_LOSSLESS ? LR_FIT_LOSSLESS : LR_FIT_DECLARED,
                      type->takes_bigquery_json, is_input,
                      (LR_NEVER_BLANK | LR_A(BYTES)) & ~refusing_blanks };
}

lr_status lr_schema_fit(lr_context *cx, const lr_schema *record, lr_fit_rule rule,
                        const lr_row *row, lr_row *out)
{
    return fit_row(fitting_for(cx, record, rule), record, LR_MATCH_FIRST, row, out);
}

lr_status lr_schema_fit_value(lr_context *cx, const lr_schema *type, lr_fit_rule rule,
                              lr_value *value)
{
    return fit_value(fitting_for(cx, type, rule), type, value);
}
