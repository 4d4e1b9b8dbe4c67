#include "runtime/formats/protobuf/descriptor.h"

#include "runtime/base/vector.h"
#include "runtime/formats/protobuf/wire.h"
#include "runtime/simd/kernels.h"

#include <stdlib.h>

/* More numbers from descriptor.proto, by the message that they belong to. */
enum { SET_FILE = 1 };
enum { FILE_PACKAGE = 2, FILE_MESSAGE = 4, FILE_ENUM = 5 };
enum { MESSAGE_ENUM = 4 };
enum { FIELD_ONEOF = 9 };
enum { VALUE_NUMBER = 2 };

typedef struct catalog {
    lr_context *cx;
    lr_proto_type *types;
    size_t count;
    uint32_t capacity;
} catalog;

static lr_status reject_set(lr_context *cx)
{
    return lr_reject(cx, "the file is not a descriptor set; make one with `protoc "
                         "--include_imports --descriptor_set_out`");
}

static lr_status require_end(lr_context *cx, lr_text rest)
{
    return rest.length == 0 ? LR_OK : reject_set(cx);
}

static lr_status read_field(lr_context *cx, lr_text rest, bool is_value, lr_proto_field *out)
{
    *out = (lr_proto_field){ .name = LR_TEXT(""), .type_name = LR_TEXT("") };
    for (lr_wire_field part; lr_wire_next(&rest, &part);) {
        if (part.number == LR_DESCRIPTOR_NAME)
            out->name = part.bytes;
        else if (part.number == (is_value ? VALUE_NUMBER : LR_DESCRIPTOR_NUMBER))
            out->number = (int32_t)part.bits;
        else if (part.number == LR_DESCRIPTOR_LABEL)
            out->label = (lr_proto_label)part.bits;
        else if (part.number == LR_DESCRIPTOR_KIND)
            out->kind = (lr_proto_kind)part.bits;
        else if (part.number == LR_DESCRIPTOR_TYPE_NAME)
            out->type_name = part.bytes;
        else if (part.number == FIELD_ONEOF)
            out->oneof = (uint32_t)part.bits + 1;
    }
    const bool has_kind = out->kind >= LR_PROTO_DOUBLE && out->kind <= LR_PROTO_SINT64;
    return (is_value || has_kind) && cx->kernels->is_utf8(out->name) ? require_end(cx, rest)
                                                                     : reject_set(cx);
}

/* The scope, then the text of the field with that number. */
static lr_status inner_scope(lr_context *cx, lr_text scope, lr_text rest, uint32_t number,
                             lr_text *out)
{
    lr_buffer name = lr_scratch(cx);
    lr_buffer_text(&name, scope);
    for (lr_wire_field part; lr_wire_next(&rest, &part);) {
        if (part.number == number && part.bytes.length > 0) {
            lr_buffer_put(&name, '.');
            lr_buffer_text(&name, part.bytes);
        }
    }
    *out = lr_buffer_view(&name);
    LR_TRY(require_end(cx, rest));
    return lr_buffer_status(&name);
}

/* Of an enum's aliases the first in the file, whose name lies first, stays first. */
static int by_number(const void *first, const void *second)
{
    const lr_proto_field *a = first;
    const lr_proto_field *b = second;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return (uintptr_t)a->name.data < (uintptr_t)b->name.data ? -1 : 1;
}

static lr_status read_type(catalog *known, lr_text scope, lr_text rest, bool is_enum,
                           uint64_t depth)
{
    lr_context *cx = known->cx;
    if (depth >= cx->limits.depth)
        return lr_reject_limit(cx, depth);
    lr_proto_type type = { .is_enum = is_enum };
    LR_TRY(inner_scope(cx, scope, rest, LR_DESCRIPTOR_NAME, &type.name));
    for (lr_wire_field part; lr_wire_next(&rest, &part);) {
        if (part.number == LR_DESCRIPTOR_FIELD) {
            LR_TRY(LR_RESERVE(&cx->arena, type.fields, type.count, type.capacity));
            LR_TRY(read_field(cx, part.bytes, is_enum, &type.fields[type.count++]));
        } else if (!is_enum &&
                   (part.number == LR_DESCRIPTOR_NESTED || part.number == MESSAGE_ENUM)) {
            LR_TRY(read_type(known, type.name, part.bytes, part.number == MESSAGE_ENUM, depth + 1));
        }
    }
    if (type.count > 0)
        qsort(type.fields, type.count, sizeof *type.fields, by_number);
    return LR_APPEND(&cx->arena, known->types, known->count, known->capacity, type);
}

static lr_status read_file(catalog *known, lr_text rest)
{
    lr_text package;
    LR_TRY(inner_scope(known->cx, LR_TEXT(""), rest, FILE_PACKAGE, &package));
    for (lr_wire_field part; lr_wire_next(&rest, &part);)
        if (part.number == FILE_MESSAGE || part.number == FILE_ENUM)
            LR_TRY(read_type(known, package, part.bytes, part.number == FILE_ENUM, 0));
    return LR_OK;
}

static int by_name(const void *first, const void *second)
{
    const lr_text a = ((const lr_proto_type *)first)->name;
    const lr_text b = ((const lr_proto_type *)second)->name;
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return memcmp(a.data, b.data, a.length);
}

static void link_types(const catalog *known)
{
    qsort(known->types, known->count, sizeof *known->types, by_name);
    for (size_t i = 0; i < known->count; i++) {
        for (uint32_t k = 0; k < known->types[i].count; k++) {
            lr_proto_field *field = &known->types[i].fields[k];
            const lr_proto_type wanted = { field->type_name };
            field->type = bsearch(&wanted, known->types, known->count, sizeof wanted, by_name);
            if (field->type && field->type->is_enum != (field->kind == LR_PROTO_ENUM))
                field->type = NULL;
        }
    }
}

static bool ends_in(lr_text full, lr_text name)
{
    return full.length > name.length && full.data[full.length - name.length - 1] == '.' &&
           lr_text_equal(lr_text_slice(full, full.length - name.length, full.length), name);
}

/* Shorter names come first, so a full name wins over those that merely end in it. */
static lr_status choose(const catalog *known, lr_text name, const lr_proto_type **out)
{
    *out = NULL;
    for (size_t i = 0; i < known->count; i++) {
        const lr_proto_type *type = &known->types[i];
        if (type->is_enum || !ends_in(type->name, name))
            continue;
        if (*out)
            return lr_reject(known->cx, "`%.*s` could mean `%.*s` or `%.*s`", LR_SHOW(name),
                             LR_SHOW(lr_text_slice((*out)->name, 1, (*out)->name.length)),
                             LR_SHOW(lr_text_slice(type->name, 1, type->name.length)));
        *out = type;
        if (type->name.length == name.length + 1)
            break;
    }
    return *out ? LR_OK
                : lr_reject(known->cx, "the descriptor set has no message `%.*s`", LR_SHOW(name));
}

lr_status lr_proto_find_message(lr_context *cx, lr_text set, lr_text name,
                                const lr_proto_type **out)
{
    catalog known = { cx };
    for (lr_wire_field part; lr_wire_next(&set, &part);)
        if (part.number == SET_FILE)
            LR_TRY(read_file(&known, part.bytes));
    if (set.length > 0 || known.count == 0)
        return reject_set(cx);
    link_types(&known);
    return choose(&known, name, out);
}

const lr_proto_field *lr_proto_field_numbered(const lr_proto_type *type, int64_t number)
{
    uint32_t low = 0;
    for (uint32_t high = type->count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (type->fields[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < type->count && type->fields[low].number == number ? &type->fields[low] : NULL;
}
