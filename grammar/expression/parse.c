#include "grammar/expression/parser.h"
#include "grammar/expression/reader.h"

/* For words and operators that people know from other languages, the spelling in this one. */
static const char *native_spelling(lr_text foreign)
{
    static const char *const spellings[][2] = {
        { "and", "&&" }, { "or", "||" }, { "<>", "!=" }, { "===", "==" }, { "!==", "!=" },
        { "??", "?:" },  { "?.", "." },  { "=>", ">=" }, { "=<", "<=" },  { "in", "=~" },
    };
    for (size_t i = 0; i < LR_COUNT(spellings); i++)
        if (lr_text_is_word(foreign, spellings[i][0]))
            return spellings[i][1];
    return NULL;
}

/* Columns named `size`, `empty` or `new` are common enough to explain. */
static lr_status refuse_keyword(lr_expression_reader *reader, lr_span span)
{
    const lr_text word = lr_span_text(reader->source, span);
    const lr_status status = lr_syntax_error(
        reader, span, "`%.*s` is a keyword, so it cannot name a column", LR_SHOW(word));
    reader->error->suggestion =
        lr_arena_printf(&reader->cx->arena, "this.getValue('%.*s')", LR_SHOW(word));
    return status;
}

lr_status lr_expression_unexpected(lr_expression_reader *reader)
{
    const lr_lexeme *lexeme = &reader->lexemes.items[reader->taken - 1];
    const lr_text text = lr_span_text(reader->source, lexeme->span);
    if (reader->taken == 1)
        return lr_syntax_error(reader, lexeme->span, "an expression cannot start with `%.*s`",
                               LR_SHOW(text));
    const lr_span before = lexeme[-1].span;
    const lr_text previous = lr_span_text(reader->source, before);
    if (lexeme[-1].kind == TOKEN_MEASURE || lexeme[-1].kind == TOKEN_NEW)
        return refuse_keyword(reader, before);
    if (text.length == 0)
        return lr_syntax_error(reader, before, "something is missing after `%.*s`",
                               LR_SHOW(previous));
    if (previous.length == 0)
        return lr_syntax_error(reader, lexeme->span,
                               "a statement cannot start with `%.*s`; to go on from the line "
                               "before, end that line with the operator",
                               LR_SHOW(text));
    const lr_status status = lr_syntax_error(
        reader, lexeme->span, "`%.*s` cannot follow `%.*s` here", LR_SHOW(text), LR_SHOW(previous));
    if (lexeme->kind == TOKEN_NAME || lexeme->kind == TOKEN_FOREIGN)
        reader->error->suggestion = native_spelling(text);
    return status;
}

static lr_status read_tree(lr_expression_reader *reader)
{
    LR_TRY(lr_expression_scan(reader));
    LR_TRY(lr_expression_disambiguate(reader));
    return lr_expression_build(reader);
}

lr_status lr_parse_expression(lr_context *cx, lr_text source, lr_function_lookup functions,
                              lr_expr **out, lr_expression_error *error)
{
    const lr_expression_reader fresh = {
        .cx = cx, .source = source, .functions = functions, .error = error
    };
    /* Flex counts in ints. */
    if (source.length > INT32_MAX / 2)
        return lr_expression_refuse(cx, error, LR_EXPRESSION_TOO_LARGE, (lr_span){ 0 },
                                    "the expression is too long");
    lr_expression_reader reader = fresh;
    lr_status status = read_tree(&reader);
    if (status == LR_INVALID && reader.has_spaced_elvis) {
        reader = fresh;
        reader.prefers_columns = true;
        status = read_tree(&reader);
    }
    *out = reader.tree;
    return status;
}

bool lr_is_plain_operand(lr_context *cx, lr_text name)
{
    lr_expression_error ignored;
    lr_expression_reader reader = { .cx = cx, .source = name, .error = &ignored };
    if (lr_text_is(name, "this") || lr_text_is(name, "ctx") || lr_expression_scan(&reader) != LR_OK)
        return false;
    const lr_lexeme *first = reader.lexemes.items;
    return first->kind == TOKEN_NAME && first->span.end - first->span.start == name.length;
}
