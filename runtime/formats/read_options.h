/* How to read input: what the user said, and what the program asks for where they did not. */
#pragma once

#include "runtime/base/settings.h"
#include "runtime/formats/csv/style.h"
#include "runtime/formats/input_hint.h"

/* The options that can be set by name, wherever input is described. Each has a tag, its name as
 * `lariat run` spells it, what its value is (NULL for a switch), and a line of help. */
#define LR_READ_OPTIONS(X)                                                                         \
    X(FROM, "from", LR_INPUT_FORMAT_CHOICES,                                                       \
      "How to read records (default: as the recipe or the extension implies)")                     \
    X(DELIMITER, "delimiter", "CHARACTER", "What separates the fields of CSV input")               \
    X(SKIP_LINES, "skip-lines", "N",                                                               \
      "Pass over the first N lines of each file, or rows of a sheet")                              \
    X(ENCODING, "encoding", "NAME", "The encoding of the input, if it is not UTF-8")               \
    X(NO_HEADER, "no-header", NULL, "The first row is data; name the columns column_1 and so on")  \
    X(QUOTE, "quote", "double|none", "Whether fields of CSV and TSV input may be in quotes")       \
    X(COMMENT, "comment", "TEXT", "Pass over the lines of CSV and TSV that start with this")       \
    X(TRIM, "trim", NULL, "Remove the spaces around each field of CSV and TSV")                    \
    X(NULL, "null", "TEXT", "How CSV and TSV spell null, in input and output; may be repeated")    \
    X(SHEET, "sheet", "NAME|N", "The sheet of a workbook to read (default: the first)")            \
    X(RECORD_ELEMENT, "record-element", "NAME", "The element of XML input that is one record")     \
    X(SOURCE_COLUMN, "source-column", "NAME", "Add a column that holds the file's name")

#define LR_READ_OPTION_NAME(tag, name, value, doc) name,
#define LR_READ_OPTION_TAG(tag, name, value, doc) LR_READ_##tag,
typedef enum lr_read_option {
    LR_READ_OPTIONS(LR_READ_OPTION_TAG) LR_READ_OPTION_COUNT
} lr_read_option;

/* Zero is the default for each. What it points to outlives whatever reads with it. */
typedef struct lr_read_options {
    lr_input_format format;
    lr_input_hint hint;
    const lr_limits *limits;
    const char *encoding; /* as iconv names it */
    lr_text delimiter;    /* one character */
    uint64_t skip_lines;
    bool is_start_known; /* the lines to skip were given, so a title is not looked for */
    bool lacks_header;
    lr_text comment; /* empty for none */
    lr_csv_style csv;
    const char *sheet;
    const char *record_element;
    const char *source_column;
    uint32_t given; /* a bit for each lr_read_option that the run itself has set */
} lr_read_options;

static inline bool lr_is_option_given(const lr_read_options *read_options, lr_read_option option)
{
    return read_options->given >> option & 1U;
}

/* How CSV output is to spell null. Its `data` is NULL if the options do not say. */
static inline lr_text lr_null_text(const lr_read_options *read_options)
{
    return read_options->csv.null_count > 0 ? read_options->csv.nulls[0] : (lr_text){ 0 };
}

/* The list ends with NULL. */
extern const char *const lr_read_option_names[];

/* The options may borrow the value. A switch takes `true`, `false`, or nothing for true. Gives
 * LR_USAGE for a bad value, and LR_NOT_FOUND for another name. */
lr_status lr_read_option_set(lr_read_options *read_options, const char *name, const char *value,
                             lr_fault *fault);

/* Sets those of the settings whose options have not been given yet. */
lr_status lr_read_options_fill(lr_read_options *read_options, lr_settings settings,
                               lr_fault *fault);

/* Whether the option has no value on the command line. */
bool lr_is_read_switch(lr_read_option option);

/* For a queue, each of whose messages is a record. Gives LR_USAGE for options that need a file. */
lr_status lr_queue_origin(const lr_read_options *read_options, const char *name, lr_origin **out,
                          lr_fault *fault);

/* Whether fields can be split at the text: it is not empty, and has no quote or line end. */
bool lr_is_delimiter(lr_text text);

/* Takes one character, `\t` or `tab`; else LR_USAGE. The result may borrow the spelling. */
lr_status lr_delimiter_parse(lr_text spelling, lr_text *out, lr_fault *fault);
