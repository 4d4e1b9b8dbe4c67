/* DuckDB writes the levels of nesting in the pages, so the elements here must be required, optional
 * and repeated just as those in its own footers are. */
#include "runtime/formats/parquet/write_schema.h"

#include "runtime/formats/protobuf/wire.h"
#include "runtime/time/calendar.h"

#include <inttypes.h>

enum { INT32_DIGITS = 9, INT64_DIGITS = 18 };

/* Readers walk a schema by recursion, and some stop at about 100 elements. A list takes two. */
enum { MAX_DEPTH = 40 };

/* A column and those that it is inside, or an element and the groups that it is inside. */
typedef struct ancestry {
    const struct ancestry *parent;
    uint32_t depth;
    const lr_schema *type;
    lr_text name;
} ancestry;

/* ---- Planning ---- */

typedef struct planning {
    lr_context *cx;
    uint64_t leaf_count;
} planning;

static void plan_decimal(const lr_schema *type, lr_parquet_column *out)
{
    lr_parquet_element *element = &out->element;
    element->precision = type->precision;
    element->scale = type->scale;
    element->physical = type->precision <= INT32_DIGITS   ? LR_PARQUET_INT32
                        : type->precision <= INT64_DIGITS ? LR_PARQUET_INT64
                                                          : LR_PARQUET_BYTES;
    lr_parquet_make_leaf(out);
    if (element->physical == LR_PARQUET_BYTES && type->precision <= LR_NUMERIC_PRECISION) {
        element->physical = LR_PARQUET_FIXED_BYTES;
        element->size = sizeof(duckdb_hugeint);
        out->storage = DUCKDB_DECIMAL;
        out->width = sizeof(duckdb_hugeint);
    }
}

static void plan_leaf(lr_schema_kind kind, lr_parquet_column *out)
{
    static const struct {
        lr_parquet_physical physical;
        lr_parquet_logical logical;
    } forms[LR_SCHEMA_KIND_COUNT] = {
        [LR_SCHEMA_NULL] = { LR_PARQUET_INT32, LR_PARQUET_NULL },
        [LR_SCHEMA_BOOLEAN] = { LR_PARQUET_BOOLEAN },
        [LR_SCHEMA_LONG] = { LR_PARQUET_INT64 },
        [LR_SCHEMA_INT] = { LR_PARQUET_INT32 },
        [LR_SCHEMA_DOUBLE] = { LR_PARQUET_DOUBLE },
        [LR_SCHEMA_FLOAT] = { LR_PARQUET_FLOAT },
        [LR_SCHEMA_DECIMAL] = { LR_PARQUET_BYTES, LR_PARQUET_DECIMAL },
        [LR_SCHEMA_STRING] = { LR_PARQUET_BYTES, LR_PARQUET_STRING },
        [LR_SCHEMA_BYTES] = { LR_PARQUET_BYTES },
        [LR_SCHEMA_DATE] = { LR_PARQUET_INT32, LR_PARQUET_DATE },
        [LR_SCHEMA_TIME] = { LR_PARQUET_INT64, LR_PARQUET_TIME },
        [LR_SCHEMA_DATETIME] = { LR_PARQUET_INT64, LR_PARQUET_TIMESTAMP },
        [LR_SCHEMA_TIMESTAMP] = { LR_PARQUET_INT64, LR_PARQUET_TIMESTAMP },
        [LR_SCHEMA_JSON] = { LR_PARQUET_BYTES, LR_PARQUET_JSON },
        [LR_SCHEMA_GEOGRAPHY] = { LR_PARQUET_BYTES, LR_PARQUET_STRING },
        [LR_SCHEMA_INTERVAL] = { LR_PARQUET_BYTES, LR_PARQUET_STRING },
        [LR_SCHEMA_ENUM] = { LR_PARQUET_BYTES, LR_PARQUET_STRING },
    };
    lr_parquet_element *element = &out->element;
    element->physical = forms[kind].physical;
    element->logical = forms[kind].logical;
    if (kind == LR_SCHEMA_DECIMAL) {
        plan_decimal(out->type, out);
        return;
    }
    if (element->logical == LR_PARQUET_TIME || element->logical == LR_PARQUET_TIMESTAMP) {
        element->ticks = out->type->ticks > 0 ? out->type->ticks : LR_MICROS_PER_SECOND;
        element->is_utc = kind == LR_SCHEMA_TIMESTAMP;
        if (kind == LR_SCHEMA_TIME && element->ticks == LR_MILLIS_PER_SECOND)
            element->physical = LR_PARQUET_INT32;
    }
    lr_parquet_make_leaf(out);
    /* DuckDB then cuts the statistics of long values between characters. */
    if (element->logical == LR_PARQUET_STRING || element->logical == LR_PARQUET_JSON)
        out->storage = DUCKDB_VARCHAR;
}

static lr_status plan_column(planning *self, const ancestry *parent, lr_text name,
                             const lr_schema *declared, lr_parquet_column *out);

static lr_status plan_child(planning *self, const ancestry *here, lr_parquet_column *parent,
                            uint32_t index, lr_text name, const lr_schema *declared)
{
    LR_TRY(plan_column(self, here, name, declared, &parent->children[index]));
    parent->leaf_count += parent->children[index].leaf_count;
    return LR_OK;
}

/* As parquet-avro and Spark do, this makes a union a struct with a field for each branch. */
static lr_status plan_struct(planning *self, const ancestry *here, lr_parquet_column *out)
{
    const lr_schema *type = out->type;
    const bool is_union = type->kind == LR_SCHEMA_UNION;
    const uint32_t count = type->count - (is_union && lr_schema_is_nullable(type));
    LR_TRY(lr_parquet_make_parent(&self->cx->arena, out, DUCKDB_STRUCT, count));
    for (uint32_t i = 0, child = 0; i < type->count; i++) {
        lr_text name = type->fields[i].name;
        if (is_union) {
            if (type->fields[i].type->kind == LR_SCHEMA_NULL)
                continue;
            if (!(name.data = lr_arena_printf(&self->cx->arena, "member%" PRIu32, child)))
                return LR_NOMEM;
            name = lr_text_of(name.data);
        }
        LR_TRY(plan_child(self, here, out, child++, name, type->fields[i].type));
    }
    return LR_OK;
}

static lr_status plan_map(planning *self, const ancestry *here, lr_parquet_column *out)
{
    out->element.logical = LR_PARQUET_MAP;
    LR_TRY(lr_parquet_make_parent(&self->cx->arena, out, DUCKDB_MAP, 1));
    lr_parquet_column *pair = out->children;
    pair->element =
        (lr_parquet_element){ LR_TEXT("key_value"), LR_PARQUET_GROUP, LR_PARQUET_REPEATED };
    LR_TRY(lr_parquet_make_parent(&self->cx->arena, pair, DUCKDB_STRUCT, 2));
    LR_TRY(plan_child(self, here, pair, 0, LR_TEXT("key"), out->type->keys));
    LR_TRY(plan_child(self, here, pair, 1, LR_TEXT("value"), out->type->items));
    pair->children[0].element.repetition = LR_PARQUET_REQUIRED;
    out->leaf_count = pair->leaf_count;
    return LR_OK;
}

/* Parquet cannot describe a record that has no fields or is inside itself, and its readers cannot
 * follow very deep nesting. */
static bool needs_json(const ancestry *here)
{
    const lr_schema *type = here->type;
    if (type->kind < LR_SCHEMA_RECORD)
        return false;
    uint32_t list_count = type->items != NULL;
    for (const ancestry *outer = here->parent; outer; outer = outer->parent) {
        if (outer->type == type)
            return true;
        list_count += outer->type->items != NULL;
    }
    return here->depth > MAX_DEPTH || list_count > LR_PARQUET_MAX_LISTS ||
           (type->kind == LR_SCHEMA_RECORD && type->count == 0);
}

static lr_status plan_column(planning *self, const ancestry *parent, lr_text name,
                             const lr_schema *declared, lr_parquet_column *out)
{
    const lr_schema *type = lr_schema_is_choice(declared) ? declared : lr_schema_plain(declared);
    const ancestry here = { parent, parent->depth + 1, type };
    *out = (lr_parquet_column){ { name, LR_PARQUET_GROUP, LR_PARQUET_OPTIONAL }, type };
    const lr_schema_kind kind = needs_json(&here) ? LR_SCHEMA_JSON : type->kind;
    switch (kind) {
    case LR_SCHEMA_RECORD:
    case LR_SCHEMA_UNION:
        return plan_struct(self, &here, out);
    case LR_SCHEMA_MAP:
        return plan_map(self, &here, out);
    case LR_SCHEMA_ARRAY:
        out->element.logical = LR_PARQUET_LIST;
        LR_TRY(lr_parquet_make_parent(&self->cx->arena, out, DUCKDB_LIST, 1));
        return plan_child(self, &here, out, 0, LR_TEXT("element"), type->items);
    default:
        plan_leaf(kind, out);
        return ++self->leaf_count > self->cx->limits.columns ? lr_reject_limit(self->cx, columns)
                                                             : LR_OK;
    }
}

lr_status lr_parquet_plan_columns(lr_context *cx, const lr_schema *record, lr_parquet_column *root)
{
    /* DuckDB and Spark refuse a file without columns. */
    static const lr_schema null_type = { LR_SCHEMA_NULL };
    static const lr_field only_field = { { "empty", sizeof "empty" - 1 }, .type = &null_type };
    static const lr_schema no_columns = { LR_SCHEMA_RECORD, .fields = &only_field, .count = 1 };

    *root = (lr_parquet_column){ { LR_TEXT("schema"), LR_PARQUET_GROUP },
                                 record->count > 0 ? record : &no_columns };
    return plan_struct(&(planning){ cx }, &(ancestry){ .type = record }, root);
}

/* ---- Writing ---- */

static void put_path(const ancestry *here, lr_buffer *out)
{
    if (here->depth > 1)
        put_path(here->parent, out);
    lr_put_counted_text(out, here->name);
}

static lr_status place_leaf(const lr_parquet_column *leaf, const ancestry *here, lr_arena *arena,
                            lr_parquet_placement *out)
{
    lr_buffer path = { .arena = arena };
    put_path(here, &path);
    out->path = lr_thrift_list(LR_THRIFT_BINARY, here->depth, lr_buffer_view(&path));
    /* DuckDB takes the widest decimals for bytes, which sort otherwise. */
    out->keeps_statistics =
        leaf->element.logical != LR_PARQUET_DECIMAL || leaf->storage != DUCKDB_BLOB;
    return lr_buffer_status(&path);
}

static lr_status write_column(const lr_parquet_column *column, const ancestry *parent,
                              lr_arena *arena, lr_parquet_file_schema *out)
{
    const ancestry here = { parent, parent ? parent->depth + 1 : 0, .name = column->element.name };
    if (column->child_count == 0)
        LR_TRY(place_leaf(column, &here, arena, &out->leaves[out->elements.leaf_count]));
    lr_parquet_element element = column->element;
    element.child_count = (int32_t)column->child_count;
    lr_parquet_add_element(&out->elements, &element);
    if (column->storage == DUCKDB_LIST) {
        const ancestry list = { &here, here.depth + 1, .name = LR_TEXT("list") };
        element = (lr_parquet_element){ list.name, LR_PARQUET_GROUP, LR_PARQUET_REPEATED,
                                        .child_count = 1 };
        lr_parquet_add_element(&out->elements, &element);
        return write_column(column->children, &list, arena, out);
    }
    for (uint32_t i = 0; i < column->child_count; i++)
        LR_TRY(write_column(&column->children[i], &here, arena, out));
    return LR_OK;
}

lr_status lr_parquet_write_schema(const lr_parquet_column *root, lr_arena *arena,
                                  lr_parquet_file_schema *out)
{
    *out = (lr_parquet_file_schema){ { .bytes.arena = arena },
                                     LR_NEW_ARRAY(arena, lr_parquet_placement, root->leaf_count) };
    if (!out->leaves)
        return LR_NOMEM;
    LR_TRY(write_column(root, NULL, arena, out));
    return lr_buffer_status(&out->elements.bytes);
}
