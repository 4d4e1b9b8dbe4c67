/* For a copy to a file whose name promises a format. Like lr_raw_encoder, each is given a row whose
 * one column holds a record's bytes. */
#pragma once

#include "runtime/formats/encoder.h"

/* Adds no line end. */
extern const lr_encoder lr_whole_file_encoder;

/* These keep a line that is JSON, and write any other as the row `{"body": ...}`. The first wants
 * an object or an array. The second also keeps a line that could be one of a document's several. */
extern const lr_encoder lr_json_line_encoder;
extern const lr_encoder lr_json_text_encoder;
