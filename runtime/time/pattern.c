#include "runtime/time/pattern.h"

#include "runtime/base/vector.h"
#include "runtime/time/fields.h"
#include "runtime/time/fixed_width.h"
#include "runtime/time/scan.h"

enum { YEARS_BACK_FOR_TWO_DIGITS = 80, MAX_LENIENT_OFFSET_LETTERS = 3 };

typedef struct compiler {
    lr_context *cx;
    lr_date_language language;
    lr_text text;
    lr_text rest;
    lr_date_item *items;
    uint32_t count;
    uint32_t capacity;
} compiler;

#define refuse(c, format, ...)                                                                     \
    lr_reject((c)->cx, "in the pattern `%.*s`, " format, LR_SHOW((c)->text), __VA_ARGS__)

static lr_status add_item(compiler *c, lr_date_item item)
{
    return LR_APPEND(&c->cx->arena, c->items, c->count, c->capacity, item);
}

static uint32_t position(const compiler *c)
{
    return (uint32_t)(c->text.length - c->rest.length);
}

static bool at_syntax(const compiler *c)
{
    const char next = c->rest.data[0];
    return lr_is_letter(next) ||
           (c->language == LR_DATE_STRICT && next != '\0' && strchr("[]{}#", next));
}

static lr_status compile_literal(compiler *c)
{
    lr_date_item item = { .letter = LR_DATE_LITERAL, .at = position(c) };
    lr_buffer literal = lr_scratch(c->cx);
    bool is_quoted = false;
    while (c->rest.length > 0 && (is_quoted || !at_syntax(c))) {
        if (lr_scan_literal(&c->rest, LR_TEXT("''"))) {
            lr_buffer_put(&literal, '\'');
        } else if (lr_scan_char(&c->rest, '\'')) {
            is_quoted = !is_quoted;
        } else {
            lr_buffer_put(&literal, c->rest.data[0]);
            lr_scan_skip(&c->rest, 1);
        }
    }
    if (is_quoted)
        return refuse(c, "a `%c` is never closed", '\'');
    LR_TRY(lr_buffer_status(&literal));
    item.literal = lr_buffer_view(&literal);
    return add_item(c, item);
}

static uint32_t scan_run(compiler *c, char letter)
{
    uint32_t count = 0;
    while (lr_scan_char(&c->rest, letter))
        count++;
    return count;
}

static bool is_known(const compiler *c, char letter)
{
    if (c->language == LR_DATE_LENIENT)
        return strchr("GyYMLwWDdFEuaHkKhmsSzZX", letter) != NULL;
    return lr_strict_letters[(uint8_t)letter].maximum > 0;
}

static bool has_allowed_count(const compiler *c, const lr_date_item *item)
{
    if (c->language == LR_DATE_LENIENT)
        return item->letter != 'X' || item->count <= MAX_LENIENT_OFFSET_LETTERS;
    const lr_date_letter *rule = &lr_strict_letters[(uint8_t)item->letter];
    return item->count <= rule->maximum && !(rule->bad_counts >> item->count & 1);
}

static lr_status compile_field(compiler *c)
{
    lr_date_item item = { .padding = c->language == LR_DATE_STRICT ? scan_run(c, 'p') : 0 };
    if (c->rest.length == 0 || !lr_is_letter(c->rest.data[0]))
        return refuse(c, "`%c` has no field after it to pad", 'p');
    item.at = position(c);
    item.letter = c->rest.data[0];
    item.count = scan_run(c, item.letter);
    if (!is_known(c, item.letter))
        return refuse(c, "`%c` is not a field; a letter that stands for itself is written `'%c'`",
                      item.letter, item.letter);
    if (!has_allowed_count(c, &item))
        return refuse(c, "`%.*s` has the wrong number of letters for that field",
                      LR_SHOW(lr_text_slice(c->text, item.at, position(c))));
    /* The languages agree on which of their common letters are numbers. */
    const uint32_t named_from = lr_strict_letters[(uint8_t)item.letter].named_from;
    item.is_number = named_from == 0 || item.count < named_from;
    return add_item(c, item);
}

/* Runs over the items from `first` on that are numbers side by side. */
static void spare_digits(compiler *c, uint32_t first)
{
    uint32_t spared = 0;
    for (uint32_t i = c->count; i > first; i--) {
        lr_date_item *item = &c->items[i - 1];
        item->spared = spared;
        const bool is_fixed = item->is_number && item->padding == 0 && lr_date_item_is_fixed(item);
        spared = is_fixed ? spared + item->count : 0;
    }
}

static lr_status compile_section(compiler *c, uint64_t depth);

static lr_status compile_optional(compiler *c, uint64_t depth)
{
    if (depth >= c->cx->limits.depth)
        return lr_reject_limit(c->cx, depth);
    const uint32_t opener = c->count;
    LR_TRY(add_item(c, (lr_date_item){ .letter = LR_DATE_OPTIONAL, .at = position(c) - 1 }));
    LR_TRY(compile_section(c, depth + 1));
    c->items[opener].count = c->count - opener - 1;
    return LR_OK;
}

/* Up to a `]` or the end of the pattern, which closes every section. */
static lr_status compile_section(compiler *c, uint64_t depth)
{
    uint32_t stretch = c->count;
    while (c->rest.length > 0 && !(depth > 0 && lr_scan_char(&c->rest, ']'))) {
        if (!at_syntax(c)) {
            LR_TRY(compile_literal(c));
        } else if (lr_is_letter(c->rest.data[0])) {
            LR_TRY(compile_field(c));
        } else if (lr_scan_char(&c->rest, '[')) {
            spare_digits(c, stretch);
            LR_TRY(compile_optional(c, depth));
            stretch = c->count;
        } else {
            return refuse(c, "`%c` must be in single quotes to stand for itself", c->rest.data[0]);
        }
    }
    spare_digits(c, stretch);
    return LR_OK;
}

int64_t lr_date_century_start(void)
{
    const lr_civil_time now = lr_temporal_civil(lr_now());
    const int64_t days = lr_days_from_civil_clamped(now.date.year - YEARS_BACK_FOR_TWO_DIGITS,
                                                    now.date.month, now.date.day);
    return lr_seconds_from(days, now.hour, now.minute, now.second);
}

static lr_status compile(lr_context *cx, lr_text text, lr_date_language language, bool is_exact,
                         const lr_date_pattern **out)
{
    lr_date_pattern *pattern = LR_NEW(&cx->arena, lr_date_pattern);
    text.data = lr_arena_copy(&cx->arena, text);
    if (!pattern || !text.data)
        return LR_NOMEM;
    compiler c = { .cx = cx, .language = language, .text = text, .rest = text };
    LR_TRY(compile_section(&c, 0));
    *pattern = (lr_date_pattern){
        .text = text,
        .items = c.items,
        .count = c.count,
        .century_start = lr_date_century_start(),
        .is_exact = is_exact,
    };
    *out = pattern;
    return lr_fixed_width_make(&cx->arena, pattern, language, &pattern->fixed_width);
}

lr_status lr_date_pattern_compile(lr_context *cx, lr_text text, lr_date_language language,
                                  const lr_date_pattern **out)
{
    return compile(cx, text, language, false, out);
}

lr_status lr_date_pattern_compile_exact(lr_context *cx, lr_text text, lr_date_language language,
                                        const lr_date_pattern **out)
{
    return compile(cx, text, language, true, out);
}
