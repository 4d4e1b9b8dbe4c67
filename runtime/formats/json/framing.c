/* Records that are JSON documents, one after another or as the items of an array. This only pairs
 * brackets: a document is checked when it is decoded. */
#include "runtime/formats/splitter.h"

enum { LONGEST_OPENING_BYTES = 256 };

static const bool matters_in_string[UINT8_MAX + 1] = { ['"'] = true, ['\\'] = true, ['{'] = true };

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static lr_status end_document(lr_framer *framer, lr_batch *batch, size_t end)
{
    const lr_json_scan *json = &framer->json;
    framer->json =
        (lr_json_scan){ .opens_arrays = json->opens_arrays, .is_in_array = json->is_in_array };
    const size_t next = end;
    /* The spaces at the end of an oversized record may have been dropped unseen, so they count. */
    const bool is_oversized = lr_framer_is_oversized(framer, end);
    while (!is_oversized && end > framer->start && is_space(framer->text.data[end - 1]))
        end--;
    return lr_framer_cut(framer, batch, end, next);
}

static void pass_gap(lr_framer *framer, char c)
{
    lr_json_scan *json = &framer->json;
    const bool is_edge = json->opens_arrays && c == (json->is_in_array ? ']' : '[');
    if (is_edge)
        json->is_in_array = !json->is_in_array;
    if (is_edge || is_space(c) || c == ',')
        framer->start = ++framer->scanned;
    else
        json->is_in_record = true;
}

/* A brace at the start of a line, where no value may come, starts a new document. The one before it
 * was cut short. */
static bool starts_next_document(const lr_framer *framer, size_t at)
{
    const lr_json_scan *json = &framer->json;
    return framer->text.data[at] == '{' && at > framer->start &&
           framer->text.data[at - 1] == '\n' &&
           (json->is_in_string || !strchr(":,[", json->last_token));
}

static void scan_string(lr_framer *framer)
{
    lr_json_scan *json = &framer->json;
    const char *text = framer->text.data;
    const char c = text[framer->scanned];
    size_t at = framer->scanned + 1;
    json->is_in_string = c != '"' || json->is_escaped;
    json->is_escaped = c == '\\' && !json->is_escaped;
    if (json->is_in_string && !json->is_escaped)
        while (at < framer->text.length && !matters_in_string[(uint8_t)text[at]])
            at++;
    framer->scanned = at;
}

static lr_status scan_token(lr_framer *framer, lr_batch *batch, char c)
{
    lr_json_scan *json = &framer->json;
    if (json->depth == 0 && (c == '\n' || (json->is_in_array && (c == ',' || c == ']'))))
        return end_document(framer, batch, framer->scanned);
    framer->scanned++;
    if (!is_space(c))
        json->last_token = c;
    if (c == '"')
        json->is_in_string = true;
    else if (c == '{' || c == '[')
        json->depth++;
    else if ((c == '}' || c == ']') && json->depth > 0 && --json->depth == 0)
        return end_document(framer, batch, framer->scanned);
    return LR_OK;
}

static lr_status end_text(lr_framer *framer, lr_batch *batch)
{
    static const lr_early_result unclosed = {
        "the file ends inside its array, so it may be cut short", LR_FAULT_UNREADABLE
    };
    const bool is_unclosed = framer->json.is_in_array && framer->json.depth == 0;
    framer->json.is_in_array = false;
    if (framer->json.is_in_record)
        LR_TRY(end_document(framer, batch, framer->text.length));
    return is_unclosed ? lr_batch_add(batch, (lr_record){ LR_TEXT(""), .early_result = &unclosed })
                       : LR_OK;
}

static lr_status split_json(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    while (framer->scanned < framer->text.length) {
        const char c = framer->text.data[framer->scanned];
        if (!framer->json.is_in_record) {
            if (lr_batch_is_full(batch))
                return LR_OK;
            pass_gap(framer, c);
        } else if (starts_next_document(framer, framer->scanned)) {
            LR_TRY(end_document(framer, batch, framer->scanned));
        } else if (framer->json.is_in_string) {
            scan_string(framer);
        } else {
            LR_TRY(scan_token(framer, batch, c));
        }
    }
    return framer->is_complete ? end_text(framer, batch) : LR_OK;
}

lr_status lr_start_json(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    (void)fault;
    framer->json.opens_arrays = true;
    framer->split = split_json;
    return LR_OK;
}

/* A first line of nothing but opening brackets is a pretty-printed document's. The recipe gets each
 * document whole, as it would if each were on one line. */
lr_status lr_start_json_body(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    (void)fault;
    const lr_text text = lr_framer_rest(framer);
    bool has_opened = false;
    for (size_t i = 0; i < text.length; i++) {
        const char c = text.data[i];
        if (c == '{' || c == '[') {
            has_opened = true;
        } else if (c == '\n' && has_opened) {
            framer->split = split_json;
            return LR_OK;
        } else if (!is_space(c)) {
            framer->split = lr_start_lines;
            return LR_OK;
        }
    }
    if (framer->is_complete || text.length > LONGEST_OPENING_BYTES)
        framer->split = lr_start_lines;
    return LR_OK;
}
