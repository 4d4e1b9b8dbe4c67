#include "runtime/formats/csv/lookup_table.h"

#include "runtime/formats/csv/fields.h"
#include "runtime/formats/signature.h"
#include "runtime/simd/kernels.h"

enum { CATALOG_WIDTH = 2 };

typedef struct reading {
    lr_context *cx;
    lr_text text;
    size_t start; /* of the latest entry */
    size_t end;
    char delimiter; /* a blank for a list that is not CSV */
    lr_lookup_table *table;
} reading;

static const lr_value **bucket_for(const lr_lookup_table *table, lr_text key)
{
    size_t at = lr_hash_text(key, (uintptr_t)table->buckets) % table->bucket_count;
    while (table->buckets[at] && !lr_text_equal(lr_chars(table->buckets[at][0]), key))
        at = (at + 1) % table->bucket_count;
    return &table->buckets[at];
}

const lr_value *lr_lookup_find(const lr_lookup_table *table, lr_text key)
{
    return *bucket_for(table, key);
}

static size_t count_of(lr_text text, char byte)
{
    size_t count = 0;
    for (size_t at = 0; at < text.length; at++)
        count += text.data[at] == byte;
    return count;
}

static bool is_among(char byte, const char *bytes)
{
    return byte != '\0' && strchr(bytes, byte);
}

static size_t find_any(lr_text text, const char *bytes)
{
    size_t at = 0;
    while (at < text.length && !is_among(text.data[at], bytes))
        at++;
    return at;
}

/* The first of the candidates that stands outside quotes, or else a comma. */
static char first_delimiter(lr_text text, const char *candidates)
{
    bool is_quoted = false;
    for (size_t at = 0; at < text.length; at++) {
        is_quoted ^= text.data[at] == '"';
        if (!is_quoted && is_among(text.data[at], candidates))
            return text.data[at];
    }
    return ',';
}

static lr_status split_at_blank(lr_context *cx, lr_text rest, lr_csv_fields *out)
{
    const size_t end = find_any(rest, "\r\n");
    const lr_text line = lr_text_trim(lr_text_slice(rest, 0, end));
    const size_t blank = find_any(line, " ");
    *out = (lr_csv_fields){ LR_NEW_ARRAY(&cx->arena, lr_value, CATALOG_WIDTH), CATALOG_WIDTH,
                            end + (end < rest.length) };
    if (!out->fields)
        return LR_NOMEM;
    out->fields[0] = lr_string(lr_text_slice(line, 0, blank));
    out->fields[1] = lr_string(lr_text_trim(lr_text_slice(line, blank, line.length)));
    return LR_OK;
}

static bool is_blank(const lr_csv_fields *entry)
{
    for (uint32_t i = 0; i < entry->count; i++)
        if (lr_text_trim(lr_chars(entry->fields[i])).length > 0)
            return false;
    return true;
}

/* Gives LR_END after the last. */
static lr_status next_entry(reading *r, lr_csv_fields *out)
{
    do {
        if ((r->start = r->end) == r->text.length)
            return LR_END;
        /* The splitter sets aside room by how much it is shown, so show it little if that will do.
         */
        const lr_text rest = lr_text_slice(r->text, r->start, r->text.length);
        const size_t line_end = find_any(rest, "\r\n");
        const lr_text line = lr_text_slice(rest, 0, line_end + (line_end < rest.length));
        const lr_text shown = memchr(line.data, '"', line.length) ? rest : line;
        LR_TRY(r->delimiter == ' '
                   ? split_at_blank(r->cx, line, out)
                   : lr_csv_split(r->cx, shown, (lr_text){ &r->delimiter, 1 }, out));
        r->end += out->end;
    } while (is_blank(out));
    return LR_OK;
}

static lr_status add_entry(const reading *r, const lr_csv_fields *entry)
{
    if (entry->count != r->table->width)
        return lr_reject(r->cx, "there are %u fields, not %u", entry->count, r->table->width);
    const lr_value **bucket = bucket_for(r->table, lr_chars(entry->fields[0]));
    for (uint32_t i = 1; *bucket && i < entry->count; i++)
        if (!lr_text_equal(lr_chars((*bucket)[i]), lr_chars(entry->fields[i])))
            return lr_reject(r->cx, "the key `%.*s` comes again with other values",
                             LR_SHOW(lr_chars(entry->fields[0])));
    *bucket = entry->fields;
    return LR_OK;
}

static lr_status read_header(reading *r)
{
    lr_csv_fields header;
    const lr_status status = next_entry(r, &header);
    if (status != LR_OK)
        return status == LR_END ? lr_reject(r->cx, "there is no header") : status;
    if (header.count < 2)
        return lr_reject(r->cx, "the header must name the key and at least one more column");
    r->table->header = header.fields;
    r->table->width = header.count;
    return LR_OK;
}

static lr_status read_entries(reading *r, bool has_header)
{
    if (has_header)
        LR_TRY(read_header(r));
    for (lr_csv_fields entry;;) {
        LR_TRY(next_entry(r, &entry));
        LR_TRY(add_entry(r, &entry));
    }
}

static lr_status read_file(lr_context *cx, lr_text text, bool is_catalog, lr_lookup_table *out)
{
    const lr_signature *found = NULL;
    if (lr_find_signature(text, true, &found) && found)
        return lr_reject(cx, "it is %s, not CSV; `join` takes any file that lariat reads",
                         found->is_zip ? "a workbook or a zip archive" : found->title);
    if (!cx->kernels->is_utf8(text))
        return lr_reject(cx, "it is not UTF-8 text");
    text = lr_text_without_mark(text);
    const size_t max_entries = 1 + count_of(text, '\n') + count_of(text, '\r');
    *out = (lr_lookup_table){ .width = CATALOG_WIDTH, .bucket_count = 2 * max_entries };
    if (!(out->buckets = LR_NEW_ARRAY(&cx->arena, const lr_value *, out->bucket_count)))
        return LR_NOMEM;
    const char delimiter = first_delimiter(lr_text_trim(text), is_catalog ? ",;\t " : ",;\t");
    reading r = { cx, text, .delimiter = delimiter, .table = out };
    const lr_status status = read_entries(&r, !is_catalog);
    if (status == LR_REJECT)
        return lr_reject(cx, "on line %zu, %s", 1 + count_of(lr_text_slice(text, 0, r.start), '\n'),
                         cx->fault.message);
    return status == LR_END ? LR_OK : status;
}

lr_status lr_lookup_read_table(lr_context *cx, lr_text bytes, lr_lookup_table *out)
{
    return read_file(cx, bytes, false, out);
}

lr_status lr_lookup_read_catalog(lr_context *cx, lr_text bytes, lr_lookup_table *out)
{
    return read_file(cx, bytes, true, out);
}
