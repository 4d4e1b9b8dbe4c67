/* Thrift's compact protocol, in which a Parquet file's footer is written. */
#pragma once

#include "runtime/base/buffer.h"

typedef enum lr_thrift_type {
    LR_THRIFT_ABSENT, /* on the wire, the end of a struct */
    LR_THRIFT_TRUE,
    LR_THRIFT_FALSE,
    LR_THRIFT_I8,
    LR_THRIFT_I16,
    LR_THRIFT_I32,
    LR_THRIFT_I64,
    LR_THRIFT_DOUBLE,
    LR_THRIFT_BINARY,
    LR_THRIFT_LIST,
    LR_THRIFT_SET,
    LR_THRIFT_MAP,
    LR_THRIFT_STRUCT,
} lr_thrift_type;

/* A zeroed value is absent. Whatever its type does not use is zero. */
typedef struct lr_thrift_value {
    lr_thrift_type type;
    lr_thrift_type item_type; /* of a list */
    int64_t integer;
    uint64_t count; /* of a list's items */
    lr_text bytes;  /* of a binary; or the encoded items of a list, or fields of a struct */
} lr_thrift_value;

/* A struct's fields by their ids. Parquet's structs have none past these that lariat needs. */
enum { LR_THRIFT_MAX_FIELDS = 20 };
typedef struct lr_thrift_struct {
    lr_thrift_value fields[LR_THRIFT_MAX_FIELDS];
} lr_thrift_struct;

/* ---- Reading. Values borrow their bytes. ---- */

/* Takes a struct and checks all that is in it. Gives false if it is bad or cut short. */
bool lr_thrift_take(lr_text *rest, lr_thrift_struct *out);

/* The fields of a struct inside one that was taken. Any other value has none. */
void lr_thrift_split(lr_thrift_value value, lr_thrift_struct *out);

/* Takes the first item from a list of structs, or gives false if there is none. */
bool lr_thrift_next(lr_thrift_value *list, lr_thrift_struct *out);

/* ---- Writing ---- */

static inline lr_thrift_value lr_thrift_i32(int32_t number)
{
    return (lr_thrift_value){ LR_THRIFT_I32, .integer = number };
}

static inline lr_thrift_value lr_thrift_i64(int64_t number)
{
    return (lr_thrift_value){ LR_THRIFT_I64, .integer = number };
}

static inline lr_thrift_value lr_thrift_binary(lr_text bytes)
{
    return (lr_thrift_value){ LR_THRIFT_BINARY, .bytes = bytes };
}

static inline lr_thrift_value lr_thrift_list(lr_thrift_type item_type, uint64_t count,
                                             lr_text items)
{
    return (lr_thrift_value){ LR_THRIFT_LIST, item_type, .count = count, .bytes = items };
}

/* One struct that is being written. Its fields are put in the order of their ids. */
typedef struct lr_thrift_writer {
    lr_buffer *out;
    int32_t last_id;
} lr_thrift_writer;

/* Leaves out a value that is absent, or is a map. */
void lr_thrift_put(lr_thrift_writer *writer, int32_t id, lr_thrift_value value);

/* Starts a field that is a struct, and gives its writer, which must be closed in its turn. */
lr_thrift_writer lr_thrift_open(lr_thrift_writer *writer, int32_t id);
void lr_thrift_close(const lr_thrift_writer *writer);
