/* A datum that is a record gives a column for each field, and so does a union of null and one
 * record. Any other datum is the column `value`.
 *
 * The file's schema says how values are stored. The origin gets a copy that says what they are once
 * read: fields have their columns' names, and a UUID or a duration is a string. */
#include "runtime/formats/avro/rows.h"

#include "runtime/base/hash_map.h"
#include "runtime/data/schema/avro_types.h"
#include "runtime/formats/avro/read.h"
#include "runtime/formats/avro/wire.h"
#include "runtime/formats/row_reader.h"

typedef struct file_rows {
    lr_row_reader reader;
    const lr_schema *record; /* whose fields are the columns */
    const lr_schema *choice; /* the union around it; may be NULL */
} file_rows;

static lr_status read_row(const lr_row_reader *reader, lr_context *cx, lr_text datum,
                          lr_value *cells)
{
    const file_rows *self = (const file_rows *)reader;
    int64_t branch = 0;
    /* The splitter has checked the branch's index, in finding where the datum ends. */
    if (!self->choice || (lr_avro_take_long(&datum, &branch) &&
                          self->choice->fields[branch].type->kind != LR_SCHEMA_NULL))
        return lr_avro_read_typed(cx, self->record, datum, cells);
    for (uint32_t i = 0; i < self->record->count; i++)
        cells[i] = lr_null();
    return LR_OK;
}

/* ---- The schema of the rows ---- */

typedef struct copying {
    lr_arena *arena;
    lr_hash_map records; /* the copy of each, by its address, since a record may contain itself */
    const lr_schema *string;
} copying;

static lr_status copy_type(copying *c, const lr_schema *stored, const lr_schema **out);

static lr_status copy_fields(copying *c, const lr_schema *stored, lr_schema *copy)
{
    lr_field *fields = LR_NEW_ARRAY(c->arena, lr_field, stored->count);
    if (!(copy->fields = fields))
        return LR_NOMEM;
    bool has_string = false;
    copy->count = 0;
    for (uint32_t i = 0; i < stored->count; i++) {
        lr_field *field = &fields[copy->count];
        field->name = field->column = stored->fields[i].column;
        LR_TRY(copy_type(c, stored->fields[i].type, &field->type));
        /* A union may not have two strings. */
        const bool is_string = stored->kind == LR_SCHEMA_UNION && field->type == c->string;
        copy->count += !(is_string && has_string);
        has_string |= is_string;
    }
    return LR_OK;
}

static lr_status copy_type(copying *c, const lr_schema *stored, const lr_schema **out)
{
    const lr_hash_key key = { (uintptr_t)stored };
    const bool has_fields = stored->kind == LR_SCHEMA_RECORD || stored->kind == LR_SCHEMA_UNION;
    if (stored->kind == LR_SCHEMA_STRING ||
        (stored->kind == LR_SCHEMA_INTERVAL && stored->is_fixed))
        *out = c->string;
    else
        *out = has_fields || stored->items ? lr_hash_map_get(&c->records, key) : stored;
    if (*out)
        return LR_OK;
    lr_schema *copy = LR_NEW(c->arena, lr_schema);
    if (!(*out = copy))
        return LR_NOMEM;
    *copy = *stored;
    if (stored->kind == LR_SCHEMA_RECORD)
        LR_TRY(lr_hash_map_add(&c->records, key, copy));
    copy->keys = stored->keys ? c->string : NULL;
    return has_fields ? copy_fields(c, stored, copy) : copy_type(c, stored->items, &copy->items);
}

static const lr_schema *nullable(lr_arena *arena, const lr_schema *type)
{
    if (lr_schema_is_nullable(type))
        return type;
    if (type->kind != LR_SCHEMA_UNION)
        return lr_schema_or_null(arena, type);
    lr_schema *wider = lr_schema_new(arena, LR_SCHEMA_UNION);
    lr_field *branches = LR_NEW_ARRAY(arena, lr_field, type->count + 1);
    if (!wider || !branches || !(branches[0].type = lr_schema_new(arena, LR_SCHEMA_NULL)))
        return NULL;
    memcpy(branches + 1, type->fields, type->count * sizeof *branches);
    wider->fields = branches;
    wider->count = type->count + 1;
    return wider;
}

/* A record with those fields, each of which may be null if the flag says so. */
static const lr_schema *record_of(lr_arena *arena, const lr_field *fields, uint32_t count,
                                  bool adds_null)
{
    lr_schema *record = lr_schema_new(arena, LR_SCHEMA_RECORD);
    lr_field *own = LR_NEW_ARRAY(arena, lr_field, count);
    if (!record || !own)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        own[i] = fields[i];
        if (adds_null && !(own[i].type = nullable(arena, own[i].type)))
            return NULL;
    }
    record->fields = own;
    record->count = count;
    return record;
}

static lr_status describe_columns(lr_arena *arena, const file_rows *rows, const lr_schema **out)
{
    copying c = { .arena = arena, .string = lr_schema_new(arena, LR_SCHEMA_STRING) };
    const lr_status status = c.string ? copy_type(&c, rows->record, out) : LR_NOMEM;
    lr_hash_map_release(&c.records);
    LR_TRY(status);
    if (rows->choice && lr_schema_is_nullable(rows->choice))
        *out = record_of(arena, (*out)->fields, (*out)->count, true);
    return *out ? LR_OK : LR_NOMEM;
}

lr_status lr_avro_describe_rows(lr_origin *origin, lr_text json, const lr_schema **datum,
                                lr_fault *fault)
{
    lr_arena *arena = &origin->arena;
    LR_TRY(lr_schema_parse_avro_file(arena, json, datum, fault));
    const lr_schema *plain = lr_schema_plain(*datum);
    file_rows *rows = LR_NEW(arena, file_rows);
    if (!rows)
        return LR_NOMEM;
    *rows = (file_rows){ { read_row }, plain, plain == *datum ? NULL : *datum };
    if (plain->kind != LR_SCHEMA_RECORD || lr_schema_is_choice(*datum)) {
        const lr_field value = { LR_TEXT("value"), LR_TEXT("value"), *datum };
        *rows = (file_rows){ { read_row }, record_of(arena, &value, 1, false) };
    }
    const lr_schema *columns = NULL;
    LR_TRY(rows->record ? describe_columns(arena, rows, &columns) : LR_NOMEM);
    origin->format = LR_FROM_JSONL;
    return lr_origin_take_rows(origin, columns, &rows->reader);
}
