/* What the parts of the translator share. */
#pragma once

#include "runtime/data/context.h"

/* In the order of their letters in LR_MODE_LETTERS. */
typedef enum lr_regex_mode {
    LR_MODE_IGNORE_CASE = 1 << 0,
    LR_MODE_UNIX_LINES = 1 << 1,
    LR_MODE_MULTILINE = 1 << 2,
    LR_MODE_DOT_ALL = 1 << 3,
    LR_MODE_UNICODE_CASE = 1 << 4,
    LR_MODE_COMMENTS = 1 << 5,
    LR_MODE_UNICODE_CLASSES = 1 << 6,
} lr_regex_mode;
#define LR_MODE_LETTERS "idmsuxU"

enum { LR_PATTERN_END = -1 };

typedef struct lr_regex_reader {
    lr_context *cx;
    lr_text original; /* for messages */
    lr_text pattern;  /* without \Q and \E */
    size_t at;
    uint32_t modes; /* lr_regex_mode */
    uint32_t depth;
    bool has_property; /* a \p or \P anywhere */
} lr_regex_reader;

lr_status lr_reader_open(lr_context *cx, lr_text pattern, uint32_t modes, lr_regex_reader *out);
lr_status lr_reader_refuse(const lr_regex_reader *reader, const char *why);

/* These pass over blanks and comments under `(?x)`. The first two may give LR_PATTERN_END. */
int32_t lr_reader_peek(lr_regex_reader *reader);
int32_t lr_reader_next(lr_regex_reader *reader);
bool lr_reader_take(lr_regex_reader *reader, const char *wanted);

/* The text up to `closing`, which is passed over too. */
lr_status lr_reader_until(lr_regex_reader *reader, char closing, lr_text *out);

/* The character after a backslash, or LR_PATTERN_END. */
int32_t lr_reader_escape_letter(lr_regex_reader *reader);

/* The character that an escape stands for, given its letter. Any other escape is refused. */
lr_status lr_reader_character(lr_regex_reader *reader, int32_t letter, int32_t *out);

/* Counts a level of nesting. The caller takes it off `depth` again. */
lr_status lr_reader_descend(lr_regex_reader *reader);

/* ---- Classes. Each of the writers gives one item that matches one character. ---- */

lr_status lr_write_character(const lr_regex_reader *reader, int32_t code_point, lr_buffer *out);

/* After a `[`. */
lr_status lr_write_class(lr_regex_reader *reader, lr_buffer *out);

/* After the letter of \d, \p and their like. */
bool lr_is_class_letter(int32_t letter);
lr_status lr_write_class_escape(lr_regex_reader *reader, int32_t letter, lr_buffer *out);

/* What stands between PCRE2's brackets for the name in a \p{ }. */
lr_status lr_property_members(const lr_regex_reader *reader, lr_text name, const char **out);

/* The same for d, s, w, h or v. */
const char *lr_shorthand_members(const lr_regex_reader *reader, int32_t letter);
