/* How to read input: what the user said, and what the program asks for where they did not. */
#pragma once

#include "runtime/formats/origin.h"

/* What a program expects of its records. If all is zero, it expects columns. */
typedef struct lr_input_hint {
    lr_input_format format; /* LR_FROM_LINES, LR_FROM_BLOB, or LR_FROM_MESSAGE of a queue */
    bool body_is_json;      /* it parses `body` as JSON, so a record may span lines */
    lr_text csv_delimiter;  /* set if it parses `body` as CSV, so a record may span lines */
    bool csv_has_header;
    bool is_declared; /* `format` applies to a file too, whichever it is, and so does the delimiter
                       */
    bool yields_to_extension; /* `format` does not apply to a file whose name tells its format */
    bool has_offset;          /* a line's place in its file comes before `body`, as `offset` */
    bool skips_header;        /* the first line of each file is filtered */
    lr_text record_delimiter; /* if not empty, it ends each record in place of a line end */
    bool has_raw_attributes;  /* the values of a message's attributes stay bytes */
} lr_input_hint;

/* Zero is the default for each. What it points to outlives whatever reads with it. */
typedef struct lr_read_options {
    lr_input_format format;
    lr_input_hint hint;
    const lr_limits *limits;
    const char *encoding; /* as iconv names it */
    lr_text delimiter;    /* one character */
    uint64_t skip_lines;
    bool is_start_known; /* the lines to skip were given, so a title is not looked for */
} lr_read_options;

/* The options that can be set by name, as `lariat run` spells them. The list ends with NULL. */
extern const char *const lr_read_option_names[];

/* The options may borrow the value. Gives LR_USAGE for a bad one, and LR_NOT_FOUND for another
 * name. */
lr_status lr_read_option_set(lr_read_options *read_options, const char *name, const char *value,
                             lr_fault *fault);

/* The format of the file or queue of that name. */
lr_input_format lr_input_format_for(const lr_read_options *read_options, const char *name,
                                    bool is_queue);

/* For a queue, each of whose messages is a record. Gives LR_USAGE for options that need a file. */
lr_status lr_queue_origin(const lr_read_options *read_options, const char *name, lr_origin **out,
                          lr_fault *fault);

/* Whether fields can be split at the text: it is not empty, and has no quote or line end. */
bool lr_is_delimiter(lr_text text);

/* Takes one character, `\t` or `tab`; else LR_USAGE. The result may borrow the spelling. */
lr_status lr_delimiter_parse(lr_text spelling, lr_text *out, lr_fault *fault);

/* In any case. */
bool lr_has_extension(lr_text name, const char *extension);
