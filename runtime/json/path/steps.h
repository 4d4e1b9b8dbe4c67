/* A compiled path, as the parser builds it and the walk reads it. */
#pragma once

#include "runtime/json/path/path.h"
#include "runtime/text/regex.h"

typedef enum lr_path_step_kind {
    LR_STEP_MEMBERS,
    LR_STEP_ELEMENTS,
    LR_STEP_SLICE,
    LR_STEP_EVERY,
    LR_STEP_FILTER,
    LR_STEP_FUNCTION,
} lr_path_step_kind;

typedef enum lr_path_function {
    LR_PATH_LENGTH,
    LR_PATH_SUM,
    LR_PATH_MIN,
    LR_PATH_MAX,
    LR_PATH_AVERAGE,
    LR_PATH_DEVIATION,
} lr_path_function;

typedef struct lr_path_step {
    lr_path_step_kind kind;
    bool scans;     /* is tried at every depth */
    uint32_t count; /* of names or indexes */
    union {
        lr_text *names;
        int64_t *indexes;
        struct {
            int64_t from; /* either counts from the end if it is negative */
            int64_t to;
        };
        const struct lr_test *test;
        lr_path_function function;
    };
    const struct lr_path_step *next;
    uint32_t capacity;
} lr_path_step;

struct lr_path {
    const lr_path_step *first; /* NULL for the start itself */
    bool is_relative;          /* starts at `@` */
    bool is_definite;          /* leads to one place */
};

typedef enum lr_test_kind {
    LR_TEST_ANY,
    LR_TEST_ALL,
    LR_TEST_NOT,
    LR_TEST_EXISTS,
    LR_TEST_EQUAL,
    LR_TEST_UNEQUAL,
    LR_TEST_LESS,
    LR_TEST_AT_MAX,
    LR_TEST_MORE,
    LR_TEST_AT_LEAST,
    LR_TEST_MATCHES,
    LR_TEST_IN,
    LR_TEST_NOT_IN,
    LR_TEST_SIZE,
    LR_TEST_EMPTY,
} lr_test_kind;

typedef struct lr_path_operand {
    const lr_path *path; /* NULL for a constant */
    lr_json constant;
} lr_path_operand;

typedef struct lr_test {
    lr_test_kind kind;
    lr_path_operand left;
    lr_path_operand right;
    const lr_regex *regex;
    const struct lr_test *first; /* of the tests inside one of the first three kinds */
    const struct lr_test *next;
} lr_test;

/* As lr_path_select, with the node that `@` stands for. */
lr_status lr_path_select_from(lr_context *cx, const lr_path *path, const lr_json *root,
                              const lr_json *current, const lr_json **out);

/* Whether `node`, which `@` stands for, passes. */
lr_status lr_test_passes(lr_context *cx, const lr_test *test, const lr_json *root,
                         const lr_json *node, bool *out);

/* JSON null if the function does not apply to the node. */
lr_status lr_path_apply(lr_context *cx, lr_path_function function, const lr_json *node,
                        lr_json *out);
