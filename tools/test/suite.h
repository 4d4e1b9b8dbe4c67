/* A `.test` file: settings, then cases of input and what should come of it. See docs/testing.md. */
#pragma once

#include "compiler/diagnostic.h"
#include "runtime/formats/read_options.h"

/* tag, the word that starts the line; those from TEST on belong to a case. A line that sets an
 * option for reading starts with that option's name instead, and may come in either place. */
#define LR_TEST_KEYS(X)                                                                            \
    X(PROGRAM, "program")                                                                          \
    X(STAGE, "stage")                                                                              \
    X(SCHEMA, "schema")                                                                            \
    X(DEFINE, "define")                                                                            \
    X(RESOURCE, "resource")                                                                        \
    X(TEST, "test") X(IN, "in") X(INPUT, "input") X(OUT, "out") X(REJECTED, "rejected")

#define LR_TEST_KEY_TAG(tag, word) LR_KEY_##tag,
typedef enum lr_test_key {
    LR_TEST_KEYS(LR_TEST_KEY_TAG) LR_KEY_READ_OPTION,
    LR_KEY_NOTE
} lr_test_key;

typedef struct lr_test_line {
    lr_test_key key; /* LR_KEY_NOTE for a comment or a blank line */
    uint32_t number;
    lr_text text;       /* all of it, without its end */
    const char *option; /* the name, for LR_KEY_READ_OPTION */
    lr_text stage;      /* of `out SINK:`, `in SOURCE:` or `input SOURCE:` */
    lr_text value;      /* with a NUL after it */
} lr_test_line;

typedef struct lr_test_lines {
    lr_test_line *items;
    size_t count;
    uint32_t capacity;
} lr_test_lines;

typedef struct lr_test_case {
    lr_test_lines lines;  /* from its `test:` line up to the next */
    lr_test_lines actual; /* the `out` and `rejected` lines that a run gave */
    lr_text failure;      /* empty if it passed */
    bool has_run;
} lr_test_case;

typedef struct lr_suite {
    const char *path;
    const char *line_end;
    lr_test_lines settings;
    lr_test_case *cases;
    size_t case_count;
    uint32_t case_capacity;
} lr_suite;

static inline bool lr_is_expectation(const lr_test_line *line)
{
    return line->key == LR_KEY_OUT || line->key == LR_KEY_REJECTED;
}

/* Reads one line, which must last, onto the end of a list. LR_INVALID if it has no known key. */
lr_status lr_test_lines_add(lr_arena *arena, lr_test_lines *lines, lr_text text, uint32_t number);

/* The value of the last line with that key, or NULL. */
const char *lr_test_setting(const lr_test_lines *lines, lr_test_key key);

/* Sets the options for reading that the lines have, apart from those that are given already. */
lr_status lr_test_read_options(lr_arena *arena, const lr_test_lines *lines, lr_read_options *out,
                               lr_fault *fault);

/* The source must last. Gives LR_INVALID with the line and the cause. */
lr_status lr_suite_read(lr_arena *arena, const lr_source_file *source, lr_suite *out,
                        lr_fault *fault);

/* The file again, with what each failed case gave in place of what it expected. */
void lr_suite_write_updated(const lr_suite *suite, lr_buffer *out);
