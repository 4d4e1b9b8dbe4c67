/* What a program says about its input, for where the user has not. */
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
    bool body_is_xml;         /* it parses `body` as XML, so a record may span lines */
    bool body_may_be_column;  /* `format` does not apply to a file that has typed rows */
    bool body_may_be_file;    /* it needs no column but `body`, and takes that as bytes */
    const struct lr_sheet_layout *sheet_layout; /* optional: how a workbook's cells become rows */
} lr_input_hint;
