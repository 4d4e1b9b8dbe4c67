#include "runtime/formats/csv/sample.h"

#include "runtime/formats/decode.h"

lr_text lr_csv_take_text_line(lr_text *rest)
{
    size_t end = 0;
    while (end < rest->length && !lr_is_line_end(rest->data[end]))
        end++;
    const lr_text line = lr_text_slice(*rest, 0, end);
    const lr_text after = lr_text_slice(*rest, end, rest->length);
    const size_t ending = lr_text_starts_with(after, LR_TEXT("\r\n")) ? 2 : after.length > 0;
    *rest = lr_text_slice(after, ending, after.length);
    return line;
}

uint64_t lr_csv_count_text_lines(lr_text text)
{
    uint64_t count = 0;
    for (; text.length > 0; count++)
        (void)lr_csv_take_text_line(&text);
    return count;
}

static bool has_unpaired_quote(lr_text text)
{
    bool is_unpaired = false;
    for (size_t at = 0; at < text.length; at++)
        is_unpaired ^= text.data[at] == '"';
    return is_unpaired;
}

/* `out->text` is the first line of the text, and is extended over any that a field spans. */
static lr_status split_line(lr_context *cx, const lr_csv_dialect *dialect, lr_text text,
                            lr_csv_line *out)
{
    const lr_status status =
        lr_csv_split_as(cx, text, dialect->delimiter, &dialect->style, &out->split);
    if (status == LR_REJECT) {
        lr_value *whole = LR_NEW(&cx->arena, lr_value);
        if (!whole)
            return LR_NOMEM;
        *whole = lr_string(out->text);
        out->split = (lr_csv_fields){ whole, 1 };
        out->is_broken = true;
        return LR_OK;
    }
    LR_TRY(status);
    out->text.length = out->split.end;
    while (lr_is_line_end(text.data[out->text.length - 1]))
        out->text.length--;
    return LR_OK;
}

lr_status lr_csv_take_line(lr_context *cx, const lr_csv_dialect *dialect, lr_text *rest,
                           lr_csv_line *out)
{
    for (bool follows_blank = false; rest->length > 0;) {
        const lr_text text = *rest;
        *out = (lr_csv_line){ lr_csv_take_text_line(rest), .follows_blank = follows_blank };
        if (lr_csv_is_comment(out->text, dialect->comment))
            continue;
        follows_blank = true;
        if (lr_is_blank_record(out->text, dialect->delimiter))
            continue;
        LR_TRY(split_line(cx, dialect, text, out));
        *rest = lr_text_slice(text, out->text.length, text.length);
        (void)lr_csv_take_text_line(rest);
        out->filled = lr_csv_filled_width(&out->split);
        if (out->filled > 0)
            return LR_OK;
    }
    return LR_END;
}

lr_status lr_csv_read_sample(lr_context *cx, const lr_csv_dialect *dialect, lr_text text,
                             lr_csv_sample *out)
{
    *out = (lr_csv_sample){ *dialect, LR_NEW_ARRAY(&cx->arena, lr_csv_line, LR_CSV_SAMPLE_LINES) };
    if (!out->lines)
        return LR_NOMEM;
    for (uint32_t taken = 0; taken < LR_CSV_SAMPLE_LINES; taken++) {
        lr_csv_line *line = &out->lines[out->count];
        const lr_status status = lr_csv_take_line(cx, dialect, &text, line);
        if (status != LR_OK)
            return status == LR_END ? LR_OK : status;
        /* A stray quote on the first line must not hide the delimiter of the others. */
        if (!line->is_broken || !has_unpaired_quote(line->text))
            out->count++;
        else if (out->count > 0)
            break;
    }
    return LR_OK;
}
