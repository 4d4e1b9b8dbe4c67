#include "runtime/data/schema/match.h"

/* The columns that may still be taken, chained in order by the hash of their names. */
typedef struct candidates {
    const lr_shape *shape;
    int32_t *heads;
    int32_t *next;
} candidates;

static int32_t *chain_of(const candidates *among, const lr_name *name)
{
    return &among->heads[name->folded_hash % (among->shape->width + 1)];
}

static bool gather(lr_arena *arena, const lr_shape *shape, candidates *out)
{
    *out = (candidates){ shape, LR_NEW_ARRAY(arena, int32_t, shape->width + 1),
                         LR_NEW_ARRAY(arena, int32_t, shape->width) };
    if (!out->heads || !out->next)
        return false;
    for (uint32_t i = 0; i <= shape->width; i++)
        out->heads[i] = LR_MISSING;
    for (int32_t slot = (int32_t)shape->width - 1; slot >= 0; slot--) {
        int32_t *head = chain_of(out, shape->names[slot]);
        out->next[slot] = *head;
        *head = slot;
    }
    return true;
}

/* The link that leads to the first candidate of that name, or holds LR_MISSING. */
static int32_t *find(const candidates *among, const lr_name *name, bool is_exact)
{
    int32_t *link = chain_of(among, name);
    for (; *link != LR_MISSING; link = &among->next[*link]) {
        const lr_name *candidate = among->shape->names[*link];
        if (candidate == name ||
            (!is_exact && lr_text_equal_ignoring_case(candidate->text, name->text)))
            break;
    }
    return link;
}

static void assign(const candidates *among, lr_match_rule rule, const lr_name *const *columns,
                   uint32_t count, int32_t *slots)
{
    int32_t leading = 0;
    for (uint32_t i = 0; i < count; i++) {
        int32_t *link = find(among, columns[i], rule != LR_MATCH_FIRST);
        slots[i] = *link;
        if (rule == LR_MATCH_FIRST ? *link == leading : *link != LR_MISSING) {
            *link = among->next[*link];
            leading++;
        }
    }
    for (uint32_t i = 0; rule == LR_MATCH_NEAREST && i < count; i++) {
        int32_t *link = slots[i] == LR_MISSING ? find(among, columns[i], false) : NULL;
        if (link && *link != LR_MISSING) {
            slots[i] = *link;
            *link = among->next[*link];
        }
    }
}

static bool list_extras(lr_context *cx, uint32_t width, lr_match *match)
{
    bool *is_taken = LR_NEW_ARRAY(&cx->arena, bool, width);
    uint32_t *extras = LR_NEW_ARRAY(&cx->shapes.arena, uint32_t, width);
    if (!is_taken || !extras)
        return false;
    for (uint32_t i = 0; i < match->shape->width; i++)
        if (match->slots[i] != LR_MISSING)
            is_taken[match->slots[i]] = true;
    for (uint32_t slot = 0; slot < width; slot++)
        if (!is_taken[slot])
            extras[match->extra_count++] = slot;
    match->extras = extras;
    return true;
}

static lr_types kept_types_of(const lr_schema *declared)
{
    const lr_schema *type = lr_schema_plain(declared);
    const lr_types simple = LR_A(BOOLEAN) | LR_A(INT) | LR_A(LONG) | LR_REALS | LR_TEMPORALS;
    const lr_types own = type->kind == LR_SCHEMA_STRING
                             ? LR_A(STRING)
                             : simple & (lr_types)1 << lr_schema_value_type(type);
    return own && lr_schema_is_nullable(declared) ? own | LR_A(NULL) : own;
}

static lr_match *work_out(lr_context *cx, const lr_schema *record, lr_match_rule rule,
                          const lr_shape *shape)
{
    const lr_name **names = LR_NEW_ARRAY(&cx->arena, const lr_name *, record->count);
    const lr_name **columns = LR_NEW_ARRAY(&cx->arena, const lr_name *, record->count);
    int32_t *slots = LR_NEW_ARRAY(&cx->shapes.arena, int32_t, record->count);
    lr_match *match = LR_NEW(&cx->shapes.arena, lr_match);
    lr_types *kept_types = LR_NEW_ARRAY(&cx->shapes.arena, lr_types, record->count);
    uint8_t *plain_types = LR_NEW_ARRAY(&cx->shapes.arena, uint8_t, record->count);
    candidates among;
    if (!names || !columns || !slots || !kept_types || !plain_types || !match ||
        !gather(&cx->arena, shape, &among))
        return NULL;
    for (uint32_t i = 0; i < record->count; i++) {
        kept_types[i] = kept_types_of(record->fields[i].type);
        if (!lr_schema_is_choice(record->fields[i].type))
            plain_types[i] = (uint8_t)lr_schema_value_type(lr_schema_plain(record->fields[i].type));
        names[i] = lr_name_of(&cx->shapes, record->fields[i].name);
        columns[i] = lr_name_of(&cx->shapes, record->fields[i].column);
        if (!names[i] || !columns[i])
            return NULL;
    }
    assign(&among, rule, columns, record->count, slots);
    match->slots = slots;
    match->kept_types = kept_types;
    match->plain_types = plain_types;
    match->shape = lr_shape_extended(&cx->shapes, &cx->shapes.empty, names, record->count);
    return match->shape && list_extras(cx, shape->width, match) ? match : NULL;
}

const lr_match *lr_match_columns(lr_context *cx, const lr_schema *record, lr_match_rule rule,
                                 const lr_shape *shape)
{
    /* Each rule caches its results under a different address inside the record. */
    const void *topic = (const uint64_t *)record + rule;
    lr_match *match = lr_shapes_cached(&cx->shapes, shape->id, topic);
    if (LR_UNLIKELY(!match) && (match = work_out(cx, record, rule, shape)))
        lr_shapes_cache(&cx->shapes, shape->id, topic, match);
    return match;
}

lr_status lr_match_row_by(lr_context *cx, const lr_schema *record, lr_match_rule rule,
                          const lr_row *row, lr_row *out)
{
    const lr_match *match = lr_match_columns(cx, record, rule, row->shape);
    lr_value *cells = LR_NEW_ARRAY(&cx->arena, lr_value, record->count);
    if (!match || !cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < record->count; i++)
        if (match->slots[i] != LR_MISSING)
            cells[i] = row->cells[match->slots[i]];
    *out = (lr_row){ match->shape, cells, record->count };
    return LR_OK;
}

lr_status lr_blame_field(lr_context *cx, lr_text name, lr_status status)
{
    if (status != LR_REJECT)
        return status;
    return lr_reject_as(cx, cx->fault.code, "field `%.*s`: %s", LR_SHOW(name), cx->fault.message);
}
