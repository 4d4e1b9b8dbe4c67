/* Makes a program's arguments from what was written. */
#include "compiler/passes.h"

#include "grammar/quoting.h"
#include "runtime/number/parse.h"

static lr_arena *arena_of(lr_recipe *recipe)
{
    return &recipe->program->cx->arena;
}

static lr_status keep(lr_recipe *recipe, lr_text text, lr_text *out)
{
    *out = (lr_text){ lr_arena_copy(arena_of(recipe), text), text.length };
    return out->data ? LR_OK : LR_NOMEM;
}

static lr_status keep_span(lr_recipe *recipe, lr_span span, lr_text *out)
{
    return keep(recipe, lr_recipe_text(recipe, span), out);
}

/* Up to the first of the `stops`. */
static lr_text digits_of(const lr_recipe *recipe, lr_span number, const char *stops)
{
    const lr_text text = lr_recipe_text(recipe, number);
    size_t length = 0;
    while (length < text.length && !strchr(stops, text.data[length]))
        length++;
    return lr_text_slice(text, 0, length);
}

static lr_status refuse_number(lr_recipe *recipe, lr_span number)
{
    lr_recipe_diagnose(recipe, BAD_VALUE, number, "the number `%.*s` is too large",
                       LR_SHOW(lr_recipe_text(recipe, number)));
    return LR_INVALID;
}

static lr_status read_integer(lr_recipe *recipe, lr_span number, int64_t *out)
{
    return lr_parse_long(digits_of(recipe, number, "L."), out) ? LR_OK
                                                               : refuse_number(recipe, number);
}

static lr_status read_real(lr_recipe *recipe, lr_span number, double *out)
{
    return lr_parse_double(digits_of(recipe, number, "L"), out) ? LR_OK
                                                                : refuse_number(recipe, number);
}

static lr_status read_name(lr_recipe *recipe, const lr_term *term, lr_text *out)
{
    if (!lr_term_is_quoted_column(term))
        return keep_span(recipe, term->value, out);
    lr_context *cx = recipe->program->cx;
    const lr_span quoted = { term->value.start - 1, term->span.end };
    const lr_status status = lr_unquote(cx, lr_recipe_text(recipe, quoted), out);
    if (status != LR_REJECT)
        return status;
    lr_recipe_diagnose(recipe, SYNTAX, term->span, "%s", cx->fault.message);
    return LR_INVALID;
}

static lr_status make_columns(lr_recipe *recipe, const lr_phrase *phrase, lr_arg *out)
{
    lr_column *column = out->column = LR_NEW_ARRAY(arena_of(recipe), lr_column, phrase->count);
    if (!column)
        return LR_NOMEM;
    for (const lr_term *term = phrase->first; term; term = term->next, column++)
        LR_TRY(read_name(recipe, term, &column->text));
    out->text = out->column->text;
    return LR_OK;
}

static lr_status make_integers(lr_recipe *recipe, const lr_phrase *phrase, lr_arg *out)
{
    int64_t *integer = LR_NEW_ARRAY(arena_of(recipe), int64_t, phrase->count);
    if (!integer)
        return LR_NOMEM;
    out->integers = integer;
    for (const lr_term *term = phrase->first; term; term = term->next, integer++)
        LR_TRY(read_integer(recipe, term->value, integer));
    return LR_OK;
}

static lr_status make_ranges(lr_recipe *recipe, const lr_phrase *phrase, lr_arg *out)
{
    lr_range *range = LR_NEW_ARRAY(arena_of(recipe), lr_range, phrase->count);
    if (!range)
        return LR_NOMEM;
    out->ranges = range;
    for (const lr_term *term = phrase->first; term; term = term->next, range++) {
        LR_TRY(read_real(recipe, term->key, &range->low));
        LR_TRY(read_real(recipe, term->high, &range->high));
        LR_TRY(keep_span(recipe, term->value, &range->label));
    }
    return LR_OK;
}

static lr_status make_properties(lr_recipe *recipe, const lr_phrase *phrase, lr_arg *out)
{
    lr_property *property = LR_NEW_ARRAY(arena_of(recipe), lr_property, phrase->count);
    if (!property)
        return LR_NOMEM;
    out->properties = property;
    for (const lr_term *term = phrase->first; term; term = term->next, property++) {
        LR_TRY(keep_span(recipe, term->key, &property->name));
        LR_TRY(keep_span(recipe, term->value, &property->value));
    }
    return LR_OK;
}

lr_status lr_argument_from_phrase(lr_recipe *recipe, const lr_phrase *phrase, lr_argument_kind kind,
                                  lr_arg *out)
{
    const lr_span value = phrase->first->value;
    *out = (lr_arg){ .kind = kind, .count = phrase->count, .text = LR_TEXT("") };
    switch (kind) {
    case LR_ARG_COLUMN:
    case LR_ARG_COLUMNS:
        return make_columns(recipe, phrase, out);
    case LR_ARG_NUMBERS:
        return make_integers(recipe, phrase, out);
    case LR_ARG_RANGES:
        return make_ranges(recipe, phrase, out);
    case LR_ARG_PROPERTIES:
        return make_properties(recipe, phrase, out);
    case LR_ARG_BOOLEAN:
        out->integer = lr_text_is_word(lr_recipe_text(recipe, value), "true");
        return LR_OK;
    case LR_ARG_NUMBER:
        LR_TRY(read_integer(recipe, value, &out->integer));
        return keep_span(recipe, value, &out->text);
    case LR_ARG_EXPRESSION:
        return keep(recipe, lr_text_trim(lr_recipe_text(recipe, value)), &out->text);
    default:
        return keep_span(recipe, value, &out->text);
    }
}

lr_arg lr_argument_from_alias(const char *fixed, lr_argument_kind kind)
{
    if (kind == LR_ARG_BOOLEAN)
        return (lr_arg){ kind, 1, LR_TEXT(""), .integer = strcmp(fixed, "true") == 0 };
    return (lr_arg){ kind, 1, lr_text_of(fixed) };
}
