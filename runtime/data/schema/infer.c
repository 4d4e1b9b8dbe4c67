#include "runtime/data/schema/infer.h"

#include "runtime/data/schema/expectations.h"
#include "runtime/data/schema/fit.h"
#include "runtime/data/schema/view.h"
#include "runtime/number/decimal.h"
#include "runtime/time/temporal.h"

#include <stdlib.h>

/* An object with more keys than this is likelier a table of data than a record. */
enum { MAX_NESTED_FIELDS = 1000 };
#define LARGEST_EXACT_DOUBLE (INT64_C(1) << 53)

/* What has been seen in one place. */
typedef struct observed_type {
    lr_types types; /* with LIST for all that have items, and RECORD for all that have members */
    bool has_blank; /* text, which `types` leaves out */
    bool has_wide_integer;
    bool is_irregular;    /* something was too wide, deep or distant for any type but text */
    int64_t whole_digits; /* these three are of decimals */
    int64_t min_scale;
    int64_t max_scale;
    struct observed_type *items;
    struct member **members;
    uint32_t count;
    uint32_t capacity;
} observed_type;

typedef struct member {
    const lr_name *name;
    observed_type seen;
    lr_expectation *expected; /* of a row's own column; may be NULL */
    struct member *same_name; /* for the next column of the same name in one row */
    struct member *latest;    /* in the first of a name: the one that `visit` used last */
    uint64_t visit;
} member;

struct lr_schema_inference {
    lr_shapes names;     /* its arena holds the members too */
    lr_hash_map members; /* by parent and name */
    observed_type root;
    uint64_t visits;
    lr_expectations expectations;
};

lr_schema_inference *lr_schema_inference_new(void)
{
    lr_schema_inference *inference = calloc(1, sizeof *inference);
    if (inference)
        lr_shapes_init(&inference->names);
    return inference;
}

void lr_schema_inference_free(lr_schema_inference *inference)
{
    if (!inference)
        return;
    lr_shapes_release(&inference->names);
    lr_hash_map_release(&inference->members);
    lr_expectations_release(&inference->expectations);
    free(inference);
}

/* ---- What is expected ---- */

lr_status lr_schema_inference_expect(lr_schema_inference *inference, uint64_t input,
                                     const lr_expected_columns *expected)
{
    return lr_expectations_add(&inference->expectations, input, expected);
}

bool lr_schema_inference_knows(const lr_schema_inference *inference, uint64_t input)
{
    return lr_expectations_know(&inference->expectations, input);
}

bool lr_schema_inference_is_redundant(const lr_schema_inference *inference, lr_text name)
{
    for (uint32_t i = 0; i < inference->expectations.redundant_prefixes.count; i++)
        if (lr_text_starts_with(name, inference->expectations.redundant_prefixes.items[i]))
            return true;
    return false;
}

static void find_expectation(lr_schema_inference *inference, member *column)
{
    if (column->expected)
        return;
    column->expected = lr_expectations_claim(&inference->expectations, column->name->text);
    if (column->expected)
        column->expected->is_overruled = column->seen.types != 0 || column->seen.has_blank;
}

/* NULL unless the column has a declared type, which all its values so far fit. */
static const lr_schema *declared_type(const lr_expectation *expected)
{
    return expected && !expected->is_overruled ? expected->column.type : NULL;
}

static lr_status try_declared_type(lr_schema_inference *inference, lr_context *cx, member *column,
                                   lr_value value)
{
    find_expectation(inference, column);
    const lr_schema *type = declared_type(column->expected);
    if (!type || (value.type == LR_STRING && lr_schema_plain(type)->kind == LR_SCHEMA_STRING))
        return LR_OK;
    const lr_status status = lr_schema_fit_value(cx, type, LR_FIT_LOSSLESS, &value);
    if (status != LR_REJECT || cx->fault.code == LR_FAULT_LIMIT)
        return status;
    column->expected->is_overruled = true;
    return LR_OK;
}

/* ---- Looking at rows ---- */

static member *add_member(lr_arena *arena, observed_type *parent, const lr_name *name)
{
    member *added = LR_NEW(arena, member);
    if (!added ||
        LR_APPEND(arena, parent->members, parent->count, parent->capacity, added) != LR_OK)
        return NULL;
    added->name = name;
    return added;
}

/* Gives LR_TOO_LARGE if that would make more than `maximum` members. */
static lr_status find_member(lr_schema_inference *inference, observed_type *parent, lr_text text,
                             uint64_t visit, uint64_t maximum, member **out)
{
    const lr_name *name = lr_name_of(&inference->names, text);
    if (!name)
        return LR_NOMEM;
    const lr_hash_key key = { (uintptr_t)parent, (uintptr_t)name };
    member *first = lr_hash_map_get(&inference->members, key);
    const bool is_repeat = first && first->visit == visit;
    *out = is_repeat ? first->latest->same_name : first;
    if (!*out && parent->count >= maximum)
        return LR_TOO_LARGE;
    if (!*out && !(*out = add_member(&inference->names.arena, parent, name)))
        return LR_NOMEM;
    if (is_repeat)
        first->latest->same_name = *out;
    if (!first) {
        first = *out;
        LR_TRY(lr_hash_map_add(&inference->members, key, first));
    }
    first->latest = *out;
    first->visit = visit;
    return LR_OK;
}

static lr_status see_value(lr_schema_inference *inference, lr_context *cx, observed_type *seen,
                           lr_value value, uint32_t depth);

static lr_status see_row(lr_schema_inference *inference, lr_context *cx, observed_type *seen,
                         const lr_row *row, uint32_t depth)
{
    const uint64_t visit = ++inference->visits;
    const uint64_t maximum = depth == 0 ? cx->limits.columns : MAX_NESTED_FIELDS;
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++) {
        member *found = NULL;
        LR_TRY(find_member(inference, seen, lr_row_name(row, slot), visit, maximum, &found));
        if (depth == 0)
            LR_TRY(try_declared_type(inference, cx, found, row->cells[slot]));
        LR_TRY(see_value(inference, cx, &found->seen, row->cells[slot], depth + 1));
    }
    return LR_OK;
}

static lr_status see_parts(lr_schema_inference *inference, lr_context *cx, observed_type *seen,
                           lr_value value, uint32_t depth)
{
    if (lr_has_members(value)) {
        lr_row members;
        seen->types |= LR_A(RECORD);
        LR_TRY(lr_view_members(cx, value, &members));
        LR_TRY(lr_spend(cx, lr_row_width(&members)));
        return see_row(inference, cx, seen, &members, depth);
    }
    seen->types |= LR_A(LIST);
    if (!seen->items && !(seen->items = LR_NEW(&inference->names.arena, observed_type)))
        return LR_NOMEM;
    LR_TRY(lr_view_items(cx, value, &value));
    LR_TRY(lr_spend(cx, value.length));
    for (uint32_t i = 0; i < value.length; i++)
        LR_TRY(see_value(inference, cx, seen->items, value.items[i], depth + 1));
    return LR_OK;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void see_decimal(observed_type *seen, const lr_decimal *decimal)
{
    const int64_t scale = larger(lr_decimal_scale(decimal), 0);
    seen->whole_digits =
        larger(seen->whole_digits, lr_decimal_precision(decimal) - lr_decimal_scale(decimal));
    seen->max_scale = larger(seen->max_scale, scale);
    if (!(seen->types & LR_A(DECIMAL)) || scale < seen->min_scale)
        seen->min_scale = scale;
}

static lr_status see_value(lr_schema_inference *inference, lr_context *cx, observed_type *seen,
                           lr_value value, uint32_t depth)
{
    LR_TRY(lr_view_plain(cx, &value));
    if (value.type == LR_NULL || seen->is_irregular)
        return LR_OK;
    if (lr_has_items(value) || lr_has_members(value)) {
        const lr_status status =
            depth < LR_BIGQUERY_DEPTH ? see_parts(inference, cx, seen, value, depth) : LR_TOO_LARGE;
        seen->is_irregular = status == LR_TOO_LARGE;
        return seen->is_irregular ? LR_OK : status;
    }
    if (value.type == LR_STRING && lr_text_trim(lr_chars(value)).length == 0) {
        seen->has_blank = true;
        return LR_OK;
    }
    const lr_type type = lr_type_written_as(value.type);
    if (type == LR_DECIMAL)
        see_decimal(seen, value.decimal);
    if (type == LR_LONG)
        seen->has_wide_integer |=
            value.integer > LARGEST_EXACT_DOUBLE || value.integer < -LARGEST_EXACT_DOUBLE;
    if (type == LR_DATE || type == LR_DATETIME || type == LR_TIMESTAMP) {
        int64_t micros = 0;
        seen->is_irregular = !lr_temporal_to_epoch(value, LR_MICROS_PER_SECOND, &micros);
    }
    seen->types |= (lr_types)1 << type;
    return LR_OK;
}

lr_status lr_schema_inference_add(lr_schema_inference *inference, lr_context *cx, const lr_row *row)
{
    const lr_status status = see_row(inference, cx, &inference->root, row, 0);
    return status == LR_TOO_LARGE ? lr_reject_limit(cx, columns) : status;
}

/* ---- Deciding ---- */

static lr_schema_kind kind_of(const observed_type *seen)
{
    if (seen->types == 0 || seen->is_irregular || (seen->types == LR_A(RECORD) && seen->count == 0))
        return LR_SCHEMA_STRING;
    if (seen->has_blank && (seen->types & ~LR_NEVER_BLANK))
        return LR_SCHEMA_STRING;
    if ((seen->types & ~LR_INTEGERS) == 0)
        return seen->types & LR_A(LONG) ? LR_SCHEMA_LONG : LR_SCHEMA_INT;
    if (seen->whole_digits > LR_BIGNUMERIC_PRECISION - LR_BIGNUMERIC_SCALE ||
        seen->max_scale > LR_BIGNUMERIC_SCALE)
        return LR_SCHEMA_STRING;
    for (lr_schema_kind kind = LR_SCHEMA_BOOLEAN; kind <= LR_SCHEMA_ARRAY; kind++)
        if (seen->types == (lr_types)1 << lr_schema_value_type(&(lr_schema){ kind }))
            return kind;
    if (seen->types == (LR_A(DATE) | LR_A(DATETIME)))
        return LR_SCHEMA_DATETIME;
    if ((seen->types & ~(LR_INTEGERS | LR_A(DECIMAL))) == 0)
        return LR_SCHEMA_DECIMAL;
    const bool doubles_will_do =
        (seen->types & ~(LR_INTEGERS | LR_REALS)) == 0 && !seen->has_wide_integer;
    return doubles_will_do ? LR_SCHEMA_DOUBLE : LR_SCHEMA_STRING;
}

/* Scales that have differed once may differ again, so they get room. */
static void decide_digits(const observed_type *seen, lr_schema *decimal)
{
    const bool has_one_scale = seen->min_scale == seen->max_scale;
    const int64_t scale = larger(seen->max_scale, has_one_scale ? 0 : LR_NUMERIC_SCALE);
    const int64_t whole = larger(seen->whole_digits, LR_NUMERIC_PRECISION - LR_NUMERIC_SCALE);
    decimal->scale = (int32_t)scale;
    decimal->precision = (int32_t)(whole + scale);
}

static const lr_schema *decide(lr_arena *arena, const observed_type *seen, lr_schema_kind kind)
{
    lr_schema *schema = lr_schema_new(arena, kind);
    if (!schema)
        return NULL;
    if (kind == LR_SCHEMA_DECIMAL)
        decide_digits(seen, schema);
    if (kind == LR_SCHEMA_ARRAY) {
        schema->items = lr_schema_or_null(arena, decide(arena, seen->items, kind_of(seen->items)));
        return schema->items ? schema : NULL;
    }
    if (kind != LR_SCHEMA_RECORD)
        return schema;
    lr_field *fields = LR_NEW_ARRAY(arena, lr_field, seen->count);
    for (uint32_t i = 0; fields && i < seen->count; i++) {
        const member *part = seen->members[i];
        const lr_schema *type = decide(arena, &part->seen, kind_of(&part->seen));
        fields[i] =
            (lr_field){ part->name->text, part->name->text, lr_schema_or_null(arena, type) };
        if (!fields[i].type)
            return NULL;
    }
    schema->fields = fields;
    schema->count = seen->count;
    return fields ? schema : NULL;
}

/* ---- Deciding on a row's own columns ---- */

/* Arithmetic on unknown values may give any number, which says nothing about the next one. */
static bool is_vague(lr_types expected)
{
    return (expected & LR_A(FLOAT)) && (expected & LR_A(DECIMAL));
}

/* Adds the types that later rows are expected to bring, if one field can hold them all. */
static void allow_for_later_numbers(observed_type *seen, lr_types expected)
{
    if (seen->types == 0 || (seen->types & ~LR_NUMBERS))
        return;
    observed_type wider = *seen;
    wider.types |= expected & (is_vague(expected) ? 0 : LR_NUMBERS);
    if ((seen->types & ~LR_INTEGERS) == 0)
        wider.types |= expected & LR_A(LONG);
    if (kind_of(&wider) != LR_SCHEMA_STRING)
        *seen = wider;
}

static observed_type with_expectation(observed_type seen, const lr_expected_column *expected,
                                      lr_sample_kind sample)
{
    const bool has_decimals = seen.types & LR_A(DECIMAL);
    if (seen.types == 0 && !(expected->types & (LR_CONTAINERS | LR_A(JSON))))
        seen.types = expected->types;
    if (sample == LR_FIRST_ROWS)
        allow_for_later_numbers(&seen, expected->types);
    if (!(seen.types & LR_A(DECIMAL)) || (has_decimals && sample != LR_FIRST_ROWS))
        return seen;
    seen.max_scale =
        larger(seen.max_scale, expected->has_scale ? expected->scale : LR_NUMERIC_SCALE);
    seen.min_scale = seen.max_scale;
    return seen;
}

/* A declared type may have been widened since the first values were tried. */
static const lr_schema *decide_column(lr_arena *arena, const observed_type *seen,
                                      const lr_expectation *expected, lr_sample_kind sample)
{
    static const lr_expected_column unknown = { .types = LR_STORABLE };
    const lr_schema *declared = declared_type(expected);
    if (declared && !(seen->has_wide_integer && !lr_schema_is_choice(declared) &&
                      lr_schema_value_type(declared) == LR_DOUBLE))
        return declared;
    const observed_type all =
        with_expectation(*seen, expected ? &expected->column : &unknown, sample);
    return lr_schema_or_null(arena, decide(arena, &all, kind_of(&all)));
}

lr_status lr_schema_inference_result(lr_schema_inference *inference, lr_sample_kind sample,
                                     const lr_schema **out)
{
    lr_arena *arena = &inference->names.arena;
    const lr_expectations *expectations = &inference->expectations;
    const observed_type *root = &inference->root;
    lr_schema *record = lr_schema_new(arena, LR_SCHEMA_RECORD);
    lr_field *fields = LR_NEW_ARRAY(arena, lr_field, (size_t)root->count + expectations->all.count);
    if (!record || !fields)
        return LR_NOMEM;
    for (uint32_t i = 0; i < root->count; i++) {
        member *column = root->members[i];
        find_expectation(inference, column);
        fields[record->count++] =
            (lr_field){ column->name->text, column->name->text,
                        decide_column(arena, &column->seen, column->expected, sample) };
    }
    const bool adds_unseen = inference->visits > 0 ? sample != LR_ALL_ROWS : !expectations->is_open;
    for (uint32_t i = 0; adds_unseen && i < expectations->all.count; i++) {
        const lr_expectation *expected = expectations->all.items[i];
        if (!expected->is_claimed)
            fields[record->count++] =
                (lr_field){ expected->column.name, expected->column.name,
                            decide_column(arena, &(observed_type){ 0 }, expected, sample) };
    }
    for (uint32_t i = 0; i < record->count; i++)
        if (!fields[i].type)
            return LR_NOMEM;
    record->fields = fields;
    *out = record;
    return LR_OK;
}
