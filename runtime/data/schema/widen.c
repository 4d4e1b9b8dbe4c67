#include "runtime/data/schema/widen.h"

#include "runtime/base/hash_map.h"
#include "runtime/data/name_list.h"
#include "runtime/time/calendar.h"

#include <sys/param.h>

enum { MAX_DEPTH = 256, LONG_DIGITS = 19 };

typedef struct widening {
    lr_arena *arena;
    lr_hash_map results; /* by the pair that gave each, since a record may contain itself */
    uint32_t depth;
} widening;

static const lr_schema *widen(widening *w, const lr_schema *a, const lr_schema *b);

/* ---- Types without parts ---- */

static lr_schema_kind common_kind(lr_schema_kind a, lr_schema_kind b)
{
    const uint32_t both = 1U << a | 1U << b;
    const uint32_t integers = LR_KIND(INT) | LR_KIND(LONG);
    if (a == b)
        return a;
    if (both == (LR_KIND(DATE) | LR_KIND(DATETIME)))
        return LR_SCHEMA_DATETIME;
    if (!(both & ~integers))
        return LR_SCHEMA_LONG;
    if (!(both & ~(integers | LR_KIND(FLOAT) | LR_KIND(DOUBLE))))
        return LR_SCHEMA_DOUBLE;
    return both & ~(integers | LR_KIND(DECIMAL)) ? LR_SCHEMA_STRING : LR_SCHEMA_DECIMAL;
}

static int32_t whole_digits(const lr_schema *number)
{
    return number->kind == LR_SCHEMA_DECIMAL ? number->precision - number->scale : LONG_DIGITS;
}

/* Nanoseconds have too short a range for the times of a coarser unit. */
static void widen_digits(const lr_schema *a, const lr_schema *b, lr_schema *out)
{
    if (out->kind == LR_SCHEMA_DECIMAL) {
        out->scale = MAX(a->scale, b->scale);
        out->precision = MAX(whole_digits(a), whole_digits(b)) + out->scale;
        out->is_big = a->is_big || b->is_big;
    }
    if (a->kind != b->kind)
        return;
    out->ticks = a->ticks == b->ticks ? a->ticks : LR_MICROS_PER_SECOND;
    out->is_fixed = a->is_fixed && b->is_fixed && a->size == b->size &&
                    a->precision == out->precision && b->precision == out->precision;
    out->size = out->is_fixed ? a->size : 0;
}

/* ---- Fields, symbols and branches ---- */

/* Two lists mostly have their fields in one order, so the search starts at a likely place. */
static const lr_field *take_field(const lr_schema *from, bool *is_taken, lr_text name,
                                  uint32_t place)
{
    for (uint32_t i = 0; i < from->count; i++) {
        const uint32_t at = (place + i) % from->count;
        const bool is_same = from->kind == LR_SCHEMA_ENUM
                                 ? lr_text_equal(from->fields[at].name, name)
                                 : lr_text_equal_ignoring_case(from->fields[at].name, name);
        if (is_same && !is_taken[at]) {
            is_taken[at] = true;
            return &from->fields[at];
        }
    }
    return NULL;
}

/* Without a `twin`, one of the two records lacks the field. */
static bool widen_field(widening *w, const lr_field *field, const lr_field *twin, lr_field *out)
{
    static const lr_schema missing = { LR_SCHEMA_NULL };
    out->name = out->column = (lr_text){ lr_arena_copy(w->arena, field->name), field->name.length };
    if (field->type)
        out->type = widen(w, field->type, twin ? twin->type : &missing);
    return out->name.data && (out->type || !field->type);
}

static bool widen_fields(widening *w, const lr_schema *a, const lr_schema *b, lr_schema *out)
{
    lr_field *fields = LR_NEW_ARRAY(w->arena, lr_field, (size_t)a->count + b->count);
    bool *is_taken = LR_NEW_ARRAY(w->arena, bool, b->count);
    bool is_whole = fields && is_taken;
    for (uint32_t i = 0; is_whole && i < a->count; i++)
        is_whole = widen_field(w, &a->fields[i], take_field(b, is_taken, a->fields[i].name, i),
                               &fields[out->count++]);
    for (uint32_t i = 0; is_whole && i < b->count; i++)
        is_whole = is_taken[i] || widen_field(w, &b->fields[i], NULL, &fields[out->count++]);
    out->fields = fields;
    return is_whole;
}

/* The branches of a union, or the one type that stands for them, without null. */
static const lr_schema *next_branch(const lr_schema *type, uint32_t *at)
{
    const bool is_union = type->kind == LR_SCHEMA_UNION;
    while (*at < (is_union ? type->count : 1)) {
        const lr_schema *branch = is_union ? type->fields[*at].type : type;
        ++*at;
        if (branch->kind != LR_SCHEMA_NULL)
            return branch;
    }
    return NULL;
}

static bool have_like_branches(const lr_schema *a, const lr_schema *b)
{
    for (uint32_t at_a = 0, at_b = 0;;) {
        const lr_schema *of_a = next_branch(a, &at_a);
        const lr_schema *of_b = next_branch(b, &at_b);
        if (!of_a || !of_b || of_a->kind != of_b->kind)
            return !of_a && !of_b;
    }
}

/* ---- Any type ---- */

static const lr_schema *widen_plain(widening *w, const lr_schema *a, const lr_schema *b)
{
    const lr_hash_key pair = { (uintptr_t)a, (uintptr_t)b };
    lr_schema *out = lr_hash_map_get(&w->results, pair);
    if (out)
        return out;
    if (w->depth >= MAX_DEPTH)
        return lr_schema_new(w->arena, LR_SCHEMA_STRING);
    out = lr_schema_new(w->arena, common_kind(a->kind, b->kind));
    if (!out || lr_hash_map_add(&w->results, pair, out) != LR_OK)
        return NULL;
    widen_digits(a, b, out);
    if (a->kind != b->kind)
        return out;
    out->is_repeated = a->is_repeated && b->is_repeated;
    out->is_range = a->is_range && b->is_range;
    w->depth++;
    const bool is_whole =
        (!a->name || (out->name = lr_arena_copy(w->arena, lr_text_of(a->name)))) &&
        (!a->keys || (out->keys = widen(w, a->keys, b->keys))) &&
        (!a->items || (out->items = widen(w, a->items, b->items))) &&
        (a->count + b->count == 0 || widen_fields(w, a, b, out));
    w->depth--;
    return is_whole ? out : NULL;
}

static const lr_schema *widen_choices(widening *w, const lr_schema *a, const lr_schema *b,
                                      bool is_nullable)
{
    lr_schema *out = lr_schema_new(w->arena, LR_SCHEMA_UNION);
    lr_field *branches = LR_NEW_ARRAY(w->arena, lr_field, a->count + 1);
    if (!out || !branches)
        return NULL;
    out->fields = branches;
    if (is_nullable && !(branches[out->count++].type = lr_schema_new(w->arena, LR_SCHEMA_NULL)))
        return NULL;
    uint32_t at_a = 0;
    uint32_t at_b = 0;
    for (const lr_schema *branch = NULL; (branch = next_branch(a, &at_a));)
        if (!(branches[out->count++].type = widen_plain(w, branch, next_branch(b, &at_b))))
            return NULL;
    return out;
}

static const lr_schema *widen(widening *w, const lr_schema *a, const lr_schema *b)
{
    const bool is_nullable = lr_schema_is_nullable(a) || lr_schema_is_nullable(b);
    if (lr_schema_plain(a)->kind == LR_SCHEMA_NULL)
        a = b;
    if (lr_schema_plain(b)->kind == LR_SCHEMA_NULL)
        b = a;
    const bool has_choice = lr_schema_is_choice(a) || lr_schema_is_choice(b);
    if (has_choice && have_like_branches(a, b))
        return widen_choices(w, a, b, is_nullable);
    const lr_schema *plain = has_choice ? lr_schema_new(w->arena, LR_SCHEMA_STRING)
                                        : widen_plain(w, lr_schema_plain(a), lr_schema_plain(b));
    return plain && is_nullable && plain->kind != LR_SCHEMA_NULL
               ? lr_schema_or_null(w->arena, plain)
               : plain;
}

const lr_schema *lr_schema_widen(lr_arena *arena, const lr_schema *a, const lr_schema *b)
{
    widening w = { arena };
    const lr_schema *result = widen(&w, a, b);
    lr_hash_map_release(&w.results);
    return result;
}
