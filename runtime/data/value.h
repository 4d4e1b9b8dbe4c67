/* A value is 16 bytes, passed and copied freely. What it points to is never changed once the value
 * is in a row, and lasts at least as long as the record. */
#pragma once

#include "runtime/data/context.h"

/* tag, name in messages and signatures, type that it is written out as. With the member it uses: */
#define LR_TYPES(X)                                                                                \
    X(NULL, "null", NULL)                                                                          \
    X(BOOLEAN, "boolean", BOOLEAN)       /* integer, 0 or 1 */                                     \
    X(SHORT, "short", SHORT)             /* integer */                                             \
    X(INT, "int", INT)                   /* integer */                                             \
    X(LONG, "long", LONG)                /* integer */                                             \
    X(FLOAT, "float", FLOAT)             /* real, holding a float exactly */                       \
    X(DOUBLE, "double", DOUBLE)          /* real */                                                \
    X(BIGINT, "bigint", DECIMAL)         /* decimal, with scale 0 */                               \
    X(DECIMAL, "decimal", DECIMAL)       /* decimal */                                             \
    X(STRING, "string", STRING)          /* chars and length; always valid UTF-8 */                \
    X(CHAR, "char", STRING)              /* integer: a UTF-16 unit */                              \
    X(BYTES, "bytes", BYTES)             /* chars and length */                                    \
    X(DATE, "date", DATE)                /* integer: days since 1970 */                            \
    X(TIME, "time", TIME)                /* integer: nanoseconds since midnight */                 \
    X(DATETIME, "datetime", DATETIME)    /* integer: seconds since 1970; length: nanoseconds */    \
    X(TIMESTAMP, "timestamp", TIMESTAMP) /* as a datetime in UTC; zoned if LR_HAS_ZONE */          \
    X(INSTANT, "instant", TIMESTAMP)     /* as a datetime in UTC */                                \
    X(ENUM, "enum", STRING)              /* chars and length: the name; ordinal */                 \
    X(JSON, "json", JSON)                /* json: any node, JSON null and scalars included */      \
    X(LIST, "list", LIST)                /* items and length */                                    \
    X(ARRAY, "array", LIST)              /* items and length; made by expressions */               \
    X(SET, "set", LIST)                  /* items and length */                                    \
    X(MAP, "map", MAP)                   /* map */                                                 \
    X(RECORD, "record", RECORD)          /* record: a nested row, without lazy cells */            \
    X(OBJECT, "object", STRING)          /* object: private to expressions, never in a row */      \
    X(LAZY_SCALAR, "json", JSON)         /* chars and length: valid JSON text; see lr_row_read */  \
    X(LAZY_CONTAINER, "json", JSON)      /* document; length: its opening token */

#define LR_TYPE_TAG(tag, name, written_as) LR_##tag,
typedef enum lr_type { LR_TYPES(LR_TYPE_TAG) LR_TYPE_COUNT } lr_type;

/* A set of types. */
typedef uint32_t lr_types;
#define LR_A(tag) ((lr_types)1 << LR_##tag)
#define LR_INTEGERS (LR_A(SHORT) | LR_A(INT) | LR_A(LONG))
#define LR_REALS (LR_A(FLOAT) | LR_A(DOUBLE))
#define LR_NUMBERS (LR_INTEGERS | LR_REALS | LR_A(BIGINT) | LR_A(DECIMAL))
#define LR_TEMPORALS (LR_A(DATE) | LR_A(TIME) | LR_A(DATETIME) | LR_A(TIMESTAMP))
#define LR_SEQUENCES (LR_A(LIST) | LR_A(ARRAY) | LR_A(SET))
#define LR_CONTAINERS (LR_SEQUENCES | LR_A(MAP) | LR_A(RECORD))
#define LR_ANY (LR_A(LAZY_SCALAR) - 1)
#define LR_STORABLE (LR_ANY & ~LR_A(OBJECT)) /* what a column may hold */

enum {
    LR_HAS_ZONE = 1,    /* a timestamp that is not in the zone named UTC */
    LR_MAY_RESPELL = 1, /* a lazy scalar that, if a number, may print otherwise than written */
};

typedef struct lr_value {
    uint8_t type; /* an lr_type */
    uint8_t flags;
    uint16_t ordinal;
    uint32_t length;
    union {
        int64_t integer;
        double real;
        const char *chars;
        const struct lr_decimal *decimal;
        const struct lr_zoned *zoned;
        const struct lr_json *json;
        const struct lr_json_document *document;
        struct lr_value *items;
        struct lr_map *map;
        const struct lr_row *record;
        void *object;
    };
} lr_value;

/* Keys and values by turns, in the order they were put. */
typedef struct lr_map {
    lr_value *entries;
    uint32_t count;    /* of pairs */
    uint32_t capacity; /* in pairs; 0 unless an expression has added to it */
} lr_map;

const char *lr_type_name(lr_type type);
lr_type lr_type_written_as(lr_type type);

static inline bool lr_is(lr_value value, lr_types types)
{
    return (types >> value.type & 1) != 0;
}

/* Values are written a word at a time, and a processor stalls if one load spans two recent stores.
 * The empty assembly keeps the compiler from merging the two moves. */
static LR_ALWAYS_INLINE void lr_move(lr_value *to, const lr_value *from)
{
    uint64_t head = lr_load64(from);
    __asm__("" : "+r"(head));
    to->integer = from->integer;
    memcpy(to, &head, sizeof head);
}

/* For hot loops, where the compiler would store each member of a value by itself. `head` is a type,
 * with any flags in its second byte. */
static LR_ALWAYS_INLINE void lr_put_chars(lr_value *to, uint32_t head, const char *chars,
                                          uint32_t length)
{
    const uint64_t word = head | (uint64_t)length << 32;
    memcpy(to, &word, sizeof word);
    to->chars = chars;
}

static inline lr_value lr_null(void)
{
    return (lr_value){ .type = LR_NULL };
}

static inline lr_value lr_boolean(bool truth)
{
    return (lr_value){ .type = LR_BOOLEAN, .integer = truth };
}

static inline lr_value lr_int(int32_t number)
{
    return (lr_value){ .type = LR_INT, .integer = number };
}

static inline lr_value lr_long(int64_t number)
{
    return (lr_value){ .type = LR_LONG, .integer = number };
}

static inline lr_value lr_float(float number)
{
    return (lr_value){ .type = LR_FLOAT, .real = number };
}

static inline lr_value lr_double(double number)
{
    return (lr_value){ .type = LR_DOUBLE, .real = number };
}

/* Borrows the text. */
static inline lr_value lr_string(lr_text text)
{
    return (lr_value){ .type = LR_STRING, .length = (uint32_t)text.length, .chars = text.data };
}

static inline lr_value lr_bytes(lr_text bytes)
{
    return (lr_value){ .type = LR_BYTES, .length = (uint32_t)bytes.length, .chars = bytes.data };
}

static inline lr_value lr_sequence(lr_type type, lr_value *items, uint32_t count)
{
    return (lr_value){ .type = (uint8_t)type, .length = count, .items = items };
}

/* Of a string, bytes or an enum. */
static inline lr_text lr_chars(lr_value value)
{
    return (lr_text){ value.chars, value.length };
}

/* What was written to a buffer from lr_scratch, as a string. */
static inline lr_status lr_string_from(const lr_buffer *buffer, lr_value *out)
{
    if (buffer->failed || buffer->length > UINT32_MAX)
        return LR_NOMEM;
    *out = lr_string(lr_buffer_view(buffer));
    return LR_OK;
}

/* Called before a walk goes into a container at some depth. Containers can share their parts, so a
 * small one may stand for a vast tree: the walk is charged to the step budget. */
lr_status lr_value_descend(lr_context *cx, lr_value container, uint64_t depth);
