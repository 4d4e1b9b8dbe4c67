#include "compiler/fusion/plugins/delimited.h"

#include "runtime/data/schema/fit.h"
#include "runtime/data/schema/match.h"
#include "runtime/formats/csv/fields.h"

#include <inttypes.h>

lr_text lr_choose_delimiter(lr_lowering *l, lr_text format)
{
    if (!lr_text_is_word(format, "delimited"))
        return lr_text_of(lr_text_is_word(format, "csv")   ? ","
                          : lr_text_is_word(format, "tsv") ? "\t"
                                                           : "");
    const lr_text given = lr_property_text(l, "delimiter");
    lr_text character;
    lr_fault ignored;
    if (lr_delimiter_parse(given, &character, &ignored) == LR_OK)
        return character;
    if (lr_is_delimiter(given))
        return given;
    if (given.length > 0)
        (void)lr_stage_unsupported(l, "delimiter",
                                   "lariat does not run a `delimiter` with a quote or a line end");
    return LR_TEXT(",");
}

static lr_status split_plainly(lr_context *cx, lr_text line, lr_text delimiter, lr_csv_fields *out)
{
    *out = (lr_csv_fields){ .end = line.length };
    for (const char *end = line.data; end; out->count++) {
        if (out->count == cx->limits.columns)
            return lr_reject_limit(cx, columns);
        LR_TRY(LR_RESERVE(&cx->arena, out->fields, out->count, out->capacity));
        end = memmem(line.data, line.length, delimiter.data, delimiter.length);
        const size_t length = end ? (size_t)(end - line.data) : line.length;
        out->fields[out->count] = lr_string(lr_text_slice(line, 0, length));
        if (end)
            line = lr_text_slice(line, length + delimiter.length, line.length);
    }
    return LR_OK;
}

static lr_status fill_fields(lr_context *cx, const lr_schema *record, lr_csv_fields split,
                             lr_row *row)
{
    while (split.count > record->count && split.fields[split.count - 1].length == 0)
        split.count--;
    if (split.count > record->count)
        return lr_reject(cx, "the row has %" PRIu32 " fields but the schema has %" PRIu32,
                         split.count, record->count);
    const lr_match *match = lr_match_columns(cx, record, LR_MATCH_NEAREST, &cx->shapes.empty);
    lr_value *cells = LR_NEW_ARRAY(&cx->arena, lr_value, record->count);
    if (!match || !cells)
        return LR_NOMEM;
    for (uint32_t i = 0; i < split.count; i++)
        if (split.fields[i].length > 0 || !lr_schema_is_nullable(record->fields[i].type))
            lr_move(&cells[i], &split.fields[i]);
    return lr_schema_fit(cx, record, LR_FIT_LOSSLESS,
                         &(lr_row){ match->shape, cells, record->count }, row);
}

lr_status lr_read_delimited(lr_context *cx, lr_delimited dialect, const lr_schema *record,
                            lr_text line, lr_row *out)
{
    lr_csv_fields split;
    LR_TRY((dialect.ignores_quotes ? split_plainly : lr_csv_split)(cx, line, dialect.delimiter,
                                                                   &split));
    if (split.end < line.length)
        return lr_reject(cx, "the record has a line end outside quotes");
    if (dialect.style)
        lr_csv_mark_nulls(dialect.style, line, &split);
    if (record)
        return fill_fields(cx, record, split, out);
    *out = lr_row_empty(cx);
    for (uint32_t i = 0; i < split.count; i++)
        LR_TRY(lr_row_add_numbered(cx, out, LR_TEXT("body"), i, split.fields[i]));
    return LR_OK;
}
