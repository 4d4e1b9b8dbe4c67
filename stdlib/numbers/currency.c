#include "compiler/advice/advice.h"
#include "compiler/infer/hooks.h"
#include "runtime/number/parse.h"
#include "stdlib/numbers/currency_layout.h"
#include "stdlib/numbers/numeric.h"

#include <math.h>

enum { ARG_SOURCE, ARG_DESTINATION, ARG_LOCALE };

#define DIGITS "0123456789"

static lr_status prepare_layout(lr_setup *setup)
{
    const lr_arg *arg = &setup->args[ARG_LOCALE];
    const lr_text locale = arg->kind == LR_ARG_ABSENT ? LR_TEXT("en_US") : arg->text;
    const lr_currency_layout *layout = NULL;
    LR_TRY(lr_blame(setup, ARG_LOCALE, lr_currency_layout_of(setup->cx, locale, &layout)));
    setup->prepared = layout;
    return LR_OK;
}

/* ---- Writing ---- */

static lr_status write_amount(lr_context *cx, const lr_currency_layout *layout, double amount,
                              lr_value *out)
{
    if (!isfinite(amount))
        return lr_reject(cx, "%s is not an amount", lr_value_describe(cx, lr_double(amount)));
    const char *plain = lr_arena_printf(&cx->arena, "%.*f", layout->places, fabs(amount));
    if (!plain)
        return LR_NOMEM;
    const lr_affixes *affixes = signbit(amount) ? &layout->negative : &layout->positive;
    lr_buffer text = lr_scratch(cx);
    lr_buffer_string(&text, affixes->prefix);
    lr_write_grouped((lr_text){ plain, strspn(plain, DIGITS) }, layout->separator, &text);
    if (layout->places > 0) {
        lr_buffer_string(&text, layout->point);
        lr_buffer_string(&text, plain + strlen(plain) - layout->places);
    }
    lr_buffer_string(&text, affixes->suffix);
    return lr_string_from(&text, out);
}

static lr_status format_currency(lr_call *call, lr_row *row)
{
    lr_value value;
    LR_TRY(lr_row_get(call->cx, row, call->args[ARG_SOURCE].column, &value));
    if (value.type != LR_DOUBLE)
        return LR_OK;
    LR_TRY(write_amount(call->cx, call->prepared, value.real, &value));
    return lr_row_set(call->cx, row, call->args[ARG_DESTINATION].column, value);
}

/* ---- Reading ---- */

static bool take(lr_text *text, const char *expected)
{
    if (!lr_text_starts_with(*text, lr_text_of(expected)))
        return false;
    *text = lr_text_slice(*text, strlen(expected), text->length);
    return true;
}

static bool move_digits(lr_text *text, lr_buffer *plain)
{
    size_t count = 0;
    while (count < text->length && lr_is_digit(text->data[count]))
        count++;
    lr_buffer_append(plain, text->data, count);
    *text = lr_text_slice(*text, count, text->length);
    return count > 0;
}

/* Respells the number at the front of the text as Java writes one, and gives the rest. */
static lr_text move_number(lr_text text, const lr_currency_layout *layout, lr_buffer *plain)
{
    lr_text ahead = text; /* separators and an `E` only count if the number goes on after them */
    do {
        if (move_digits(&ahead, plain))
            text = ahead;
    } while (*layout->separator != '\0' && take(&ahead, layout->separator));
    if (take(&ahead, layout->point)) {
        lr_buffer_put(plain, '.');
        move_digits(&ahead, plain);
        text = ahead;
    }
    const size_t length = plain->length;
    if (take(&ahead, "E")) {
        lr_buffer_string(plain, take(&ahead, "-") ? "E-" : "E");
        if (move_digits(&ahead, plain))
            return ahead;
    }
    plain->length = length;
    return text;
}

static bool read_between(lr_text text, const lr_affixes *affixes, const lr_currency_layout *layout,
                         lr_buffer *plain, double *out)
{
    if (!take(&text, affixes->prefix))
        return false;
    plain->length = 0;
    text = move_number(text, layout, plain);
    return take(&text, affixes->suffix) && lr_parse_double(lr_buffer_view(plain), out);
}

static lr_status read_amount(lr_context *cx, const lr_currency_layout *layout, lr_text text,
                             lr_value *out)
{
    lr_buffer plain = lr_scratch(cx);
    lr_text rest = text;
    double amount;
    bool negative = true;
    bool found = read_between(text, &layout->negative, layout, &plain, &amount);
    if (!found) {
        negative = take(&rest, "-");
        found = read_between(rest, &layout->positive, layout, &plain, &amount);
    }
    LR_TRY(lr_buffer_status(&plain));
    if (!found)
        return lr_reject(cx, "`%.*s` is not an amount such as `%s12%s50%s`", LR_SHOW(text),
                         layout->positive.prefix, layout->point, layout->positive.suffix);
    *out = lr_double(negative ? -amount : amount);
    return LR_OK;
}

static lr_status parse_currency(lr_call *call, lr_row *row)
{
    lr_value value;
    LR_TRY(lr_row_get(call->cx, row, call->args[ARG_SOURCE].column, &value));
    if (value.type != LR_STRING || lr_text_trim(lr_chars(value)).length == 0)
        return LR_OK;
    LR_TRY(read_amount(call->cx, call->prepared, lr_chars(value), &value));
    return lr_row_set(call->cx, row, call->args[ARG_DESTINATION].column, value);
}

#define PARAMS(type)                                                                               \
    {                                                                                              \
        [ARG_SOURCE] = { "source", LR_ARG_COLUMN, .effects = LR_READS },                           \
        [ARG_DESTINATION] = { "destination", LR_ARG_COLUMN, .effects = LR_WRITES | LR_MAY_ADD,     \
                              .gives = LR_A(type) },                                               \
        [ARG_LOCALE] = { "locale", LR_ARG_TEXT, .optional = true },                                \
    }

static void advise_on_format(lr_advice *advice)
{
    lr_advise_of_passed_over(advice, ARG_SOURCE, LR_A(DOUBLE), "does nothing");
}

const lr_directive lr_currency_directives[] = {
    {
        .name = "parse-as-currency",
        .doc =
            "Read an amount of money, with its symbol, as a double. The locale is `en_US` unless "
            "stated. Blank text and other types are passed over.",
        .params = PARAMS(DOUBLE),
        .examples = { { "parse-as-currency :fare :amount 'de_DE'", "{\"fare\":\"1.250,75 €\"}",
                        "{\"fare\":\"1.250,75 €\",\"amount\":1250.75}" } },
        .prepare = prepare_layout,
        .run = parse_currency,
        .infer = lr_infer_for_some_rows,
    },
    {
        .name = "format-as-currency",
        .doc = "Write a double as an amount of money. The locale is `en_US` unless stated. Other "
               "types are passed over.",
        .params = PARAMS(STRING),
        .examples = { { "format-as-currency :amount :fare", "{\"amount\":1250.75}",
                        "{\"amount\":1250.75,\"fare\":\"$1,250.75\"}" } },
        .prepare = prepare_layout,
        .run = format_currency,
        .infer = lr_infer_for_some_rows,
        .advise = advise_on_format,
    },
    { NULL },
};
