#include "runtime/formats/raw_encoders.h"

#include "runtime/json/document.h"
#include "runtime/simd/kernels.h"

static lr_status encode_file(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                             lr_buffer *out)
{
    (void)encoder, (void)cx;
    lr_buffer_text(out, lr_chars(row->cells[0]));
    return lr_buffer_status(out);
}

const lr_encoder lr_whole_file_encoder = { .encode = encode_file };

/* Gives LR_REJECT for a line that is anything else. */
static lr_status check_container(lr_context *cx, lr_text line)
{
    const lr_text trimmed = lr_text_trim(line);
    if (trimmed.length == 0 || (trimmed.data[0] != '{' && trimmed.data[0] != '['))
        return LR_REJECT;
    lr_value indexed;
    const lr_json *parsed = NULL;
    LR_TRY(lr_json_index(cx, line, &indexed));
    return indexed.type != LR_NULL ? LR_OK : lr_json_parse(cx, line, LR_JSON_STRICT, &parsed);
}

/* No token of JSON spans lines, so each line of a document has whole strings, and between them only
 * punctuation and the characters of numbers, true, false and null. CSV may have just those too, but
 * it also has commas between values on a line that starts no container and names no member. */
static bool could_be_in_document(lr_text line)
{
    bool is_in_string = false;
    bool has_structure = line.length > 0 && (line.data[0] == ' ' || line.data[0] == '\t');
    bool has_inner_comma = false;
    for (size_t i = 0; i < line.length; i++) {
        const char byte = line.data[i];
        if (byte == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            i += byte == '\\';
        else if (byte == '\0' || !strchr(" \t\r{}[]:,+-.0123456789Eaeflnrstu", byte))
            return false;
        else if (byte == ',')
            has_inner_comma |= i > 0 && i + 1 < line.length;
        else
            has_structure |= strchr("{}[]:", byte) != NULL;
    }
    return !is_in_string && (has_structure || !has_inner_comma);
}

static lr_status encode_json(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                             lr_buffer *out)
{
    const lr_text line = lr_chars(row->cells[0]);
    if (!cx->kernels->is_utf8(line))
        return lr_reject_as(cx, LR_FAULT_UNREADABLE,
                            "the line is not UTF-8; name the file's encoding with --encoding");
    const lr_status status = check_container(cx, line);
    if (status != LR_OK && status != LR_REJECT)
        return status;
    if (status == LR_OK || (encoder == &lr_json_text_encoder && could_be_in_document(line)))
        return lr_raw_encoder.encode(&lr_raw_encoder, cx, row, out);
    lr_value body = lr_string(line);
    const lr_row text = { .shape = row->shape, .cells = &body, .capacity = 1 };
    return lr_jsonl_encoder.encode(&lr_jsonl_encoder, cx, &text, out);
}

const lr_encoder lr_json_line_encoder = { .encode = encode_json };
const lr_encoder lr_json_text_encoder = { .encode = encode_json };
