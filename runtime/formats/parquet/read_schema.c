/* Parquet has only groups and repeated fields. A list or a map is a group with that logical type
 * around one repeated field, and writers have spelt its item in several ways. The rules here are
 * those of the format's section on backward compatibility. */
#include "runtime/formats/parquet/read_schema.h"

#include "runtime/formats/parquet/footer.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/uuid.h"
#include "runtime/time/calendar.h"

#include <inttypes.h>
#include <stdio.h>

enum { UINT64_DIGITS = 20, FLOAT16_SIZE = 2, INTERVAL_SIZE = 12 };

/* DuckDB counts the levels of a value in one byte, and a list takes two. */
enum { MAX_DEPTH = 100 };

typedef struct reading {
    lr_thrift_value elements; /* that are left */
    const lr_limits *limits;
    lr_arena *arena;
    lr_parquet_elements *plain;
    lr_fault *fault;
    uint32_t list_count; /* of the lists and maps around the present element */
} reading;

static lr_status refuse_limit(const reading *self, lr_limit passed)
{
    lr_limit_describe(self->limits, passed, self->fault);
    return LR_IO;
}

static lr_status take_element(reading *self, lr_parquet_element *out)
{
    if (!lr_parquet_next_element(&self->elements, out) || !lr_kernels_choose()->is_utf8(out->name))
        return lr_parquet_damaged(self->fault, "its schema cannot be read");
    return (out->name.data = lr_arena_copy(self->arena, out->name)) ? LR_OK : LR_NOMEM;
}

/* The pages of INT96 are those of twelve fixed bytes, which DuckDB gives without rounding them. */
static void add_plain(const reading *self, const lr_parquet_element *element, bool wraps_list)
{
    char name[16];
    (void)snprintf(name, sizeof name, "c%" PRIu32, self->plain->count);
    const bool is_int96 = element->physical == LR_PARQUET_INT96;
    const lr_parquet_element plain = {
        .name = lr_text_of(name),
        .physical = is_int96 ? LR_PARQUET_FIXED_BYTES : element->physical,
        .repetition = element->repetition,
        .logical = wraps_list ? LR_PARQUET_LIST : LR_PARQUET_PLAIN,
        .child_count = element->child_count,
        .size = is_int96 ? LR_PARQUET_INT96_SIZE : element->size,
    };
    lr_parquet_add_element(self->plain, &plain);
}

/* ---- Leaves ---- */

static bool has_size(const lr_parquet_element *element, int32_t size)
{
    return element->physical == LR_PARQUET_FIXED_BYTES && element->size == size;
}

/* Whether the logical type can be stored as the physical one. */
static bool is_sound(const lr_parquet_element *element)
{
    const lr_parquet_physical physical = element->physical;
    const bool is_integer = physical == LR_PARQUET_INT32 || physical == LR_PARQUET_INT64;
    const bool is_bytes =
        physical == LR_PARQUET_BYTES || (physical == LR_PARQUET_FIXED_BYTES && element->size > 0);
    switch (element->logical) {
    case LR_PARQUET_PLAIN:
    case LR_PARQUET_NULL:
        return physical != LR_PARQUET_FIXED_BYTES || is_bytes;
    case LR_PARQUET_MAP:
    case LR_PARQUET_LIST:
        return false;
    case LR_PARQUET_DECIMAL:
        return (is_integer || is_bytes) && element->precision > 0 && element->scale >= 0 &&
               element->scale <= element->precision;
    case LR_PARQUET_DATE:
        return physical == LR_PARQUET_INT32;
    case LR_PARQUET_TIME:
        return is_integer && element->ticks > 0;
    case LR_PARQUET_TIMESTAMP:
        return physical == LR_PARQUET_INT64 && element->ticks > 0;
    case LR_PARQUET_UNSIGNED:
        return is_integer;
    case LR_PARQUET_INTERVAL:
        return has_size(element, INTERVAL_SIZE);
    case LR_PARQUET_UUID:
        return has_size(element, LR_UUID_BYTES);
    case LR_PARQUET_FLOAT16:
        return has_size(element, FLOAT16_SIZE);
    default:
        return is_bytes;
    }
}

static lr_schema_kind kind_of(const lr_parquet_element *element)
{
    static const lr_schema_kind plain_kinds[] = {
        [LR_PARQUET_BOOLEAN] = LR_SCHEMA_BOOLEAN, [LR_PARQUET_INT32] = LR_SCHEMA_INT,
        [LR_PARQUET_INT64] = LR_SCHEMA_LONG,      [LR_PARQUET_INT96] = LR_SCHEMA_TIMESTAMP,
        [LR_PARQUET_FLOAT] = LR_SCHEMA_FLOAT,     [LR_PARQUET_DOUBLE] = LR_SCHEMA_DOUBLE,
        [LR_PARQUET_BYTES] = LR_SCHEMA_BYTES,     [LR_PARQUET_FIXED_BYTES] = LR_SCHEMA_BYTES,
    };
    switch (element->logical) {
    case LR_PARQUET_PLAIN:
    case LR_PARQUET_BSON:
        return plain_kinds[element->physical];
    case LR_PARQUET_DECIMAL:
        return LR_SCHEMA_DECIMAL;
    case LR_PARQUET_DATE:
        return LR_SCHEMA_DATE;
    case LR_PARQUET_TIME:
        return LR_SCHEMA_TIME;
    case LR_PARQUET_TIMESTAMP:
        return element->is_utc ? LR_SCHEMA_TIMESTAMP : LR_SCHEMA_DATETIME;
    case LR_PARQUET_UNSIGNED:
        return element->physical == LR_PARQUET_INT32 ? LR_SCHEMA_LONG : LR_SCHEMA_DECIMAL;
    case LR_PARQUET_NULL:
        return LR_SCHEMA_NULL;
    case LR_PARQUET_JSON:
        return LR_SCHEMA_JSON;
    case LR_PARQUET_FLOAT16:
        return LR_SCHEMA_FLOAT;
    default:
        return LR_SCHEMA_STRING;
    }
}

static lr_status read_leaf(const reading *self, lr_parquet_column *out)
{
    const lr_parquet_element *element = &out->element;
    if (!is_sound(element))
        return lr_parquet_damaged(self->fault, "column `%.*s` has an impossible type",
                                  LR_SHOW(element->name));
    if (self->plain->leaf_count >= self->limits->columns)
        return refuse_limit(self, LR_LIMIT_columns);
    add_plain(self, element, false);
    lr_parquet_make_leaf(out);
    lr_schema *type = lr_schema_new(self->arena, kind_of(element));
    if (!(out->type = type))
        return LR_NOMEM;
    if (type->kind == LR_SCHEMA_DECIMAL) {
        const bool is_unsigned = element->logical == LR_PARQUET_UNSIGNED;
        type->precision = is_unsigned ? UINT64_DIGITS : element->precision;
        type->scale = is_unsigned ? 0 : element->scale;
    }
    /* INT96 keeps microseconds here, since a count of nanoseconds does not reach most years. */
    if (type->ticks > 0 && element->physical != LR_PARQUET_INT96)
        type->ticks = element->ticks;
    return LR_OK;
}

/* ---- Groups ---- */

static const lr_schema *declared_type(const reading *self, const lr_parquet_column *column)
{
    const bool needs_null =
        column->element.repetition == LR_PARQUET_OPTIONAL && column->type->kind != LR_SCHEMA_NULL;
    return needs_null ? lr_schema_or_null(self->arena, column->type) : column->type;
}

static lr_status read_field(reading *self, uint64_t depth, lr_parquet_column *out);
static lr_status read_value(reading *self, uint64_t depth, lr_parquet_column *out);

static lr_status read_struct(reading *self, uint64_t depth, lr_parquet_column *out)
{
    static atomic_uint_fast64_t last_serial;
    out->serial = ++last_serial;
    const uint32_t count = (uint32_t)out->element.child_count;
    if (count > self->limits->columns)
        return refuse_limit(self, LR_LIMIT_columns);
    add_plain(self, &out->element, false);
    out->is_implied = count == 1 && out->element.repetition == LR_PARQUET_REPEATED;
    LR_TRY(lr_parquet_make_parent(self->arena, out, DUCKDB_STRUCT, count));
    lr_schema *type = lr_schema_new(self->arena, LR_SCHEMA_RECORD);
    lr_field *fields = LR_NEW_ARRAY(self->arena, lr_field, count);
    if (!(out->type = type) || !fields)
        return LR_NOMEM;
    type->fields = fields;
    type->count = count;
    for (uint32_t i = 0; i < count; i++) {
        lr_parquet_column *child = &out->children[i];
        LR_TRY(read_field(self, depth + 1, child));
        fields[i] =
            (lr_field){ child->element.name, child->element.name, declared_type(self, child) };
        if (!fields[i].type)
            return LR_NOMEM;
    }
    return LR_OK;
}

/* lariat's maps go by the text of their keys, so other keys stay in a list of pairs. */
static bool is_keyed(const lr_schema *pair)
{
    const uint32_t key_kinds =
        LR_KIND(STRING) | LR_KIND(INT) | LR_KIND(LONG) | LR_KIND(BOOLEAN) | LR_KIND(DATE);
    return pair->kind == LR_SCHEMA_RECORD && pair->count == 2 &&
           (key_kinds >> lr_schema_plain(pair->fields[0].type)->kind & 1);
}

static lr_status type_list(const reading *self, bool is_map, lr_parquet_column *list)
{
    const lr_schema *item = list->children->type;
    is_map = is_map && is_keyed(item);
    lr_schema *type = lr_schema_new(self->arena, is_map ? LR_SCHEMA_MAP : LR_SCHEMA_ARRAY);
    if (!(list->type = type))
        return LR_NOMEM;
    type->keys = is_map ? lr_schema_plain(item->fields[0].type) : NULL;
    type->items = is_map ? item->fields[1].type : declared_type(self, list->children);
    return type->items ? LR_OK : LR_NOMEM;
}

static lr_status read_item(reading *self, uint64_t depth, lr_parquet_column *item)
{
    if (++self->list_count > LR_PARQUET_MAX_LISTS)
        return lr_fail(self->fault, LR_IO,
                       "lariat cannot read Parquet whose lists and maps are more than %d deep",
                       LR_PARQUET_MAX_LISTS);
    LR_TRY(read_value(self, depth + 1, item));
    self->list_count--;
    return LR_OK;
}

static bool comes_repeated(const reading *self)
{
    lr_thrift_value rest = self->elements;
    lr_parquet_element next;
    return lr_parquet_next_element(&rest, &next) && next.repetition == LR_PARQUET_REPEATED;
}

/* Whether a list's repeated field only wraps the item, as it does today, or is the item itself. */
static bool wraps_item(const reading *self, const lr_parquet_element *list,
                       const lr_parquet_element *repeated)
{
    const lr_text name = repeated->name;
    const bool is_tuple = lr_text_starts_with(name, list->name) &&
                          lr_text_is(lr_text_slice(name, list->name.length, name.length), "_tuple");
    return repeated->child_count == 1 && !comes_repeated(self) && !lr_text_is(name, "array") &&
           !is_tuple;
}

static lr_status read_list(reading *self, uint64_t depth, lr_parquet_column *out)
{
    add_plain(self, &out->element, true);
    LR_TRY(lr_parquet_make_parent(self->arena, out, DUCKDB_LIST, 1));
    lr_parquet_column *item = out->children;
    LR_TRY(take_element(self, &item->element));
    const bool is_wrapped = wraps_item(self, &out->element, &item->element);
    if (is_wrapped) {
        add_plain(self, &item->element, false);
        LR_TRY(take_element(self, &item->element));
    }
    LR_TRY(read_item(self, depth, item));
    return type_list(self, out->element.logical == LR_PARQUET_MAP && !is_wrapped, out);
}

/* Reads what the column's element is, whether or not it is repeated. */
static lr_status read_value(reading *self, uint64_t depth, lr_parquet_column *out)
{
    const lr_parquet_element *element = &out->element;
    if (element->physical != LR_PARQUET_GROUP)
        return read_leaf(self, out);
    if (depth >= self->limits->depth)
        return refuse_limit(self, LR_LIMIT_depth);
    if (depth > MAX_DEPTH)
        return lr_fail(self->fault, LR_IO,
                       "lariat cannot read Parquet that is more than %d levels deep", MAX_DEPTH);
    if (element->child_count == 0)
        return lr_parquet_damaged(self->fault, "the struct `%.*s` has no fields",
                                  LR_SHOW(element->name));
    const bool is_list = element->logical == LR_PARQUET_LIST || element->logical == LR_PARQUET_MAP;
    return is_list && element->child_count == 1 && comes_repeated(self)
               ? read_list(self, depth, out)
               : read_struct(self, depth, out);
}

static lr_status read_field(reading *self, uint64_t depth, lr_parquet_column *out)
{
    LR_TRY(take_element(self, &out->element));
    if (out->element.repetition != LR_PARQUET_REPEATED)
        return read_value(self, depth, out);
    LR_TRY(lr_parquet_make_parent(self->arena, out, DUCKDB_LIST, 1));
    out->children->element = out->element;
    LR_TRY(read_item(self, depth, out->children));
    return type_list(self, false, out);
}

lr_status lr_parquet_read_schema(lr_thrift_value elements, const lr_limits *limits, lr_arena *arena,
                                 lr_parquet_column *root, lr_parquet_elements *plain,
                                 lr_fault *fault)
{
    reading self = { elements, limits, arena, plain, fault };
    LR_TRY(take_element(&self, &root->element));
    root->element.repetition = LR_PARQUET_REQUIRED;
    root->element.physical = LR_PARQUET_GROUP;
    /* DuckDB's time for a row group grows by the square of its columns, but not of their fields. */
    add_plain(&self, &(lr_parquet_element){ .physical = LR_PARQUET_GROUP, .child_count = 1 },
              false);
    LR_TRY(read_struct(&self, 0, root));
    if (self.elements.count > 0)
        return lr_parquet_damaged(fault, "its schema has columns that belong nowhere");
    return lr_buffer_status(&plain->bytes);
}
