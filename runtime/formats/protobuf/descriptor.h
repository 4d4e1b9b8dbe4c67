/* The messages that a descriptor set describes, as `protoc --descriptor_set_out` writes one. */
#pragma once

#include "runtime/data/row.h"

/* Numbered as in descriptor.proto. */
typedef enum lr_proto_kind {
    LR_PROTO_DOUBLE = 1,
    LR_PROTO_FLOAT,
    LR_PROTO_INT64,
    LR_PROTO_UINT64,
    LR_PROTO_INT32,
    LR_PROTO_FIXED64,
    LR_PROTO_FIXED32,
    LR_PROTO_BOOL,
    LR_PROTO_STRING,
    LR_PROTO_GROUP,
    LR_PROTO_MESSAGE,
    LR_PROTO_BYTES,
    LR_PROTO_UINT32,
    LR_PROTO_ENUM,
    LR_PROTO_SFIXED32,
    LR_PROTO_SFIXED64,
    LR_PROTO_SINT32,
    LR_PROTO_SINT64,
} lr_proto_kind;

typedef enum lr_proto_label {
    LR_PROTO_OPTIONAL = 1,
    LR_PROTO_REQUIRED,
    LR_PROTO_REPEATED,
} lr_proto_label;

/* The numbers of a message's descriptor's own fields, and of a field's descriptor's. */
enum { LR_DESCRIPTOR_NAME = 1, LR_DESCRIPTOR_FIELD = 2, LR_DESCRIPTOR_NESTED = 3 };
enum {
    LR_DESCRIPTOR_NUMBER = 3,
    LR_DESCRIPTOR_LABEL = 4,
    LR_DESCRIPTOR_KIND = 5,
    LR_DESCRIPTOR_TYPE_NAME = 6,
};

/* A message's field, or an enum's value, which has only a name and a number. */
typedef struct lr_proto_field {
    lr_text name;
    int32_t number;
    lr_proto_kind kind;
    lr_proto_label label;
    uint32_t oneof; /* from 1; 0 for none */
    lr_text type_name;
    const struct lr_proto_type *type; /* of a message or an enum; NULL if the set lacks it */
} lr_proto_field;

typedef struct lr_proto_type {
    lr_text name; /* in full, with a dot in front */
    bool is_enum;
    lr_proto_field *fields; /* by number */
    uint32_t count;
    uint32_t capacity;
} lr_proto_type;

/* Reads a set into cx->arena, borrowing from it, and finds a message by its full name or by the end
 * of that. Rejects a bad set, and a name that fits no message or several. */
lr_status lr_proto_find_message(lr_context *cx, lr_text set, lr_text name,
                                const lr_proto_type **out);

/* The first with that number, or NULL. */
const lr_proto_field *lr_proto_field_numbered(const lr_proto_type *type, int64_t number);

/* Appends the fields that are present, by number. A nested message spreads as `field_part`, another
 * repeated field is a list, and an enum is its name. Fields of unknown number are passed over. */
lr_status lr_proto_decode(lr_context *cx, const lr_proto_type *message, lr_text bytes, lr_row *row);
