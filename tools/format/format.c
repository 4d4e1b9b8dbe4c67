#include "tools/format/format.h"

#include "compiler/passes.h"
#include "grammar/quoting.h"

typedef struct formatter {
    const lr_recipe *recipe;
    lr_buffer *out;
    size_t next_comment;
    uint32_t done; /* how far the source has been written; 0 before the first line */

    /* In Wrangler a text that ends in a backslash runs on to the next quote of its kind, so from
     * there on no quote may change. */
    bool keeps_quotes;
    char open_quote; /* such a text's, on this line, where lariat too would run on; or 0 */
} formatter;

static lr_text text_of(const formatter *f, lr_span span)
{
    return lr_recipe_text(f->recipe, span);
}

static void put_with_plain_line_ends(formatter *f, lr_text text)
{
    for (size_t i = 0; i < text.length; i++) {
        size_t end = i;
        while (end < text.length && text.data[end] == '\r')
            end++;
        if (end < text.length && text.data[end] == '\n')
            i = end;
        lr_buffer_text(f->out, lr_text_slice(text, i, end < text.length ? end + 1 : end));
        i = end;
    }
}

/* ---- Arguments. Each gives false if the full spelling cannot hold it. ---- */

static bool fits_between(lr_text value, char quote)
{
    for (size_t i = 0; i < value.length; i += value.data[i] == '\\' ? 2 : 1)
        if (value.data[i] == quote)
            return false;
    return true;
}

/* `written` is NULL for a text that an alias implies. */
static bool put_text(formatter *f, lr_text value, const lr_term *written)
{
    const bool ends_in_backslash = value.length > 0 && value.data[value.length - 1] == '\\';
    const bool was_double = written && written->span.end > written->value.end &&
                            f->recipe->filled.text.data[written->value.end] == '"';
    f->keeps_quotes |= ends_in_backslash;
    const char quote = (f->keeps_quotes && was_double) || !fits_between(value, '\'') ? '"' : '\'';
    if (!fits_between(value, quote) || f->open_quote)
        return false;
    lr_buffer_put(f->out, quote);
    lr_buffer_text(f->out, value);
    lr_buffer_put(f->out, quote);
    f->open_quote = ends_in_backslash ? quote : 0;
    return true;
}

/* The label of a range, or the value of a property. */
static bool put_value(formatter *f, const lr_term *term)
{
    const bool was_column = f->recipe->filled.text.data[term->value.start - 1] == ':';
    if (term->span.end > term->value.end || was_column)
        return put_text(f, text_of(f, term->value), term);
    lr_buffer_text(f->out, text_of(f, term->value));
    return true;
}

static bool put_item(formatter *f, const lr_term *term)
{
    if (term->kind == LR_ARG_RANGES || term->kind == LR_ARG_PROPERTIES) {
        lr_buffer_text(f->out, text_of(f, term->key));
        lr_buffer_string(f->out, term->kind == LR_ARG_RANGES ? ":" : "");
        lr_buffer_text(f->out, text_of(f, term->high));
        lr_buffer_put(f->out, '=');
        return put_value(f, term);
    }
    lr_buffer_text(f->out, text_of(f, term->value));
    return true;
}

static bool put_items(formatter *f, const lr_phrase *phrase)
{
    const bool is_properties = phrase->first->kind == LR_ARG_PROPERTIES;
    lr_buffer_string(f->out, is_properties ? "prop:{" : "");
    for (const lr_term *term = phrase->first; term; term = term->next) {
        if (!put_item(f, term))
            return false;
        lr_buffer_string(f->out, term->next ? "," : "");
    }
    lr_buffer_string(f->out, is_properties ? "}" : "");
    return true;
}

static bool put_columns(formatter *f, const lr_arg *arg)
{
    for (uint32_t i = 0; i < arg->count; i++) {
        lr_arena scratch = { 0 };
        const char *column = lr_spell_column(&scratch, arg->column[i].text);
        const bool fits = column && !(f->open_quote && lr_is_quote(column[1]));
        f->out->failed |= !column;
        if (fits)
            lr_buffer_printf(f->out, "%s%s", i > 0 ? "," : "", column);
        lr_arena_release(&scratch);
        if (!fits)
            return false;
    }
    return true;
}

/* One of several lines keeps its layout. */
static void put_expression(formatter *f, const lr_term *term)
{
    const lr_text body = text_of(f, term->value);
    lr_buffer_string(f->out, "exp:{");
    put_with_plain_line_ends(f, memchr(body.data, '\n', body.length) ? body : lr_text_trim(body));
    lr_buffer_string(f->out, term->ends_in_comment ? "\n}" : "}");
}

static bool put_argument(formatter *f, const lr_arg *arg, const lr_phrase *written)
{
    if (arg->kind == LR_ARG_TEXT)
        return put_text(f, arg->text, written ? written->first : NULL);
    if (lr_arg_names_columns(arg))
        return put_columns(f, arg);
    if (arg->kind == LR_ARG_BOOLEAN)
        lr_buffer_string(f->out, arg->integer ? "true" : "false");
    else if (!written)
        lr_buffer_text(f->out, arg->text);
    else if (arg->kind == LR_ARG_EXPRESSION)
        put_expression(f, written->first);
    else
        return put_items(f, written);
    return true;
}

/* ---- Lines ---- */

/* A tab after the name keeps Wrangler from cutting the line into words. */
static bool needs_tab(const lr_bound *bound)
{
    for (size_t i = 0; i < LR_MAX_PARAMS; i++)
        if (lr_is_cut_at_space(bound, i))
            return true;
    return false;
}

static bool put_directive(formatter *f, const lr_bound *bound)
{
    char separator = needs_tab(bound) ? '\t' : ' ';
    lr_buffer_string(f->out, bound->directive->name);
    f->open_quote = 0;
    for (size_t i = 0; i < LR_MAX_PARAMS; i++) {
        if (bound->args[i].kind == LR_ARG_ABSENT)
            continue;
        lr_buffer_put(f->out, separator);
        separator = ' ';
        if (!put_argument(f, &bound->args[i], bound->written[i]))
            return false;
    }
    return true;
}

static void put_pragma(formatter *f, const lr_statement *pragma)
{
    lr_buffer_string(f->out, "#pragma");
    for (const lr_phrase *phrase = pragma->arguments; phrase; phrase = phrase->next) {
        lr_buffer_put(f->out, ' ');
        put_items(f, phrase);
    }
    lr_buffer_put(f->out, ';');
}

/* Any run of blank lines between `done` and what comes next becomes one. */
static void begin_line(formatter *f, lr_span next)
{
    size_t line_ends = 0;
    for (uint32_t at = next.start;
         at > f->done && (uint8_t)f->recipe->filled.text.data[at - 1] <= ' '; at--)
        line_ends += f->recipe->filled.text.data[at - 1] == '\n';
    if (f->done > 0 && line_ends > 1)
        lr_buffer_put(f->out, '\n');
    f->done = next.end > f->done ? next.end : f->done;
}

/* Wrangler stops at a line that holds only a block comment, so each line of one gets slashes. */
static void put_comment(formatter *f, lr_text comment)
{
    const bool is_block = lr_text_starts_with(comment, LR_TEXT("/*"));
    const bool needs_slashes = is_block || lr_text_starts_with(comment, LR_TEXT("#pragma"));
    if (is_block)
        comment = lr_text_trim(lr_text_slice(comment, strlen("/*"), comment.length - strlen("*/")));
    for (size_t start = 0, end = 0; start <= comment.length; start = end + 1) {
        const char *line_end = memchr(comment.data + start, '\n', comment.length - start);
        end = line_end ? (size_t)(line_end - comment.data) : comment.length;
        const lr_text line = lr_text_trim(lr_text_slice(comment, start, end));
        lr_buffer_string(f->out, !needs_slashes ? "" : line.length > 0 ? "// " : "//");
        lr_buffer_text(f->out, line);
        lr_buffer_put(f->out, '\n');
    }
}

static void put_comments_before(formatter *f, uint32_t offset)
{
    const lr_tree *tree = &f->recipe->tree;
    for (; f->next_comment < tree->comment_count; f->next_comment++) {
        const lr_span comment = tree->comments[f->next_comment];
        if (comment.start >= offset)
            break;
        begin_line(f, comment);
        put_comment(f, text_of(f, comment));
    }
}

/* Where the comments that belong above a statement end: at the end of its line, or at the next
 * statement on that line. */
static uint32_t reach_of(const formatter *f, const lr_statement *statement)
{
    const lr_tree *tree = &f->recipe->tree;
    const lr_statement *next = statement + 1;
    while (next < tree->statements + tree->statement_count && next->kind == LR_STATEMENT_EMPTY)
        next++;
    const size_t limit =
        next < tree->statements + tree->statement_count ? next->span.start : tree->text.length;
    uint32_t at = statement->span.end;
    while (at < limit && tree->text.data[at] != '\n')
        at++;
    return at;
}

static void put_as_written(formatter *f, const lr_statement *statement)
{
    const lr_tree *tree = &f->recipe->tree;
    while (f->next_comment < tree->comment_count &&
           tree->comments[f->next_comment].start < statement->span.end)
        f->next_comment++;
    put_comments_before(f, reach_of(f, statement));
    put_with_plain_line_ends(f, lr_text_trim(text_of(f, statement->span)));
    lr_buffer_string(f->out, statement->has_semicolon ? ";" : "");
}

/* `bound` is NULL if the statement is a pragma or holds a macro. */
static void put_statement(formatter *f, const lr_statement *statement, const lr_bound *bound)
{
    put_comments_before(f, statement->span.start);
    begin_line(f, statement->span);
    const formatter before = *f;
    const size_t length = f->out->length;
    put_comments_before(f, reach_of(f, statement));
    if (statement->kind == LR_STATEMENT_PRAGMA) {
        put_pragma(f, statement);
    } else if (!bound || !put_directive(f, bound)) {
        *f = before;
        f->out->length = length;
        put_as_written(f, statement);
    }
    lr_buffer_put(f->out, '\n');
}

static lr_status put_recipe(const lr_recipe *recipe, lr_buffer *out)
{
    formatter f = { recipe, out };
    size_t next = 0;
    for (size_t i = 0; i < recipe->tree.statement_count; i++) {
        const lr_statement *statement = &recipe->tree.statements[i];
        const bool is_bound =
            next < recipe->bound_count && recipe->bound[next].statement == statement;
        if (statement->kind != LR_STATEMENT_EMPTY)
            put_statement(&f, statement, is_bound ? &recipe->bound[next++] : NULL);
    }
    put_comments_before(&f, UINT32_MAX);
    return lr_buffer_status(out);
}

lr_status lr_format_recipe(const lr_source_file *source, const lr_compile_options *options,
                           lr_diagnostics *diagnostics, lr_buffer *out)
{
    lr_environment environment = *options->environment;
    environment.only_checking = true;
    const lr_compile_options tolerant = { options->registry, &environment, .tolerate_macros = true,
                                          .unoptimised = true };
    lr_recipe recipe;
    lr_status status = lr_recipe_read(&recipe, source, &tolerant, diagnostics);
    if (status == LR_OK)
        status = lr_recipe_build(&recipe);
    if (status == LR_OK)
        status = lr_diagnostics_status(diagnostics);
    if (status == LR_OK)
        status = put_recipe(&recipe, out);
    lr_diagnostics_sort(diagnostics);
    lr_recipe_release(&recipe);
    return status;
}
