/* The text of a path as steps. */
#include "runtime/number/parse.h"
#include "runtime/base/vector.h"
#include "runtime/json/path/steps.h"
#include "runtime/text/escape.h"
#include "runtime/text/utf8.h"

/* Each may scan the whole depth of a document again, on the same stack. */
enum { MAX_NESTED_FILTERS = 4 };

typedef struct path_parser {
    lr_context *cx;
    lr_text text;
    size_t at;
    uint64_t depth; /* of the recursion that walking to this point takes */
    uint32_t open_filters;
} path_parser;

static const struct {
    const char *name;
    lr_path_function function;
} functions[] = {
    { "length", LR_PATH_LENGTH },    { "size", LR_PATH_LENGTH }, { "sum", LR_PATH_SUM },
    { "min", LR_PATH_MIN },          { "max", LR_PATH_MAX },     { "avg", LR_PATH_AVERAGE },
    { "stddev", LR_PATH_DEVIATION },
};

/* One that starts another comes after it. */
static const struct {
    const char *spelling;
    lr_test_kind kind;
} operators[] = {
    { "==", LR_TEST_EQUAL },    { "!=", LR_TEST_UNEQUAL },  { "<=", LR_TEST_AT_MAX },
    { ">=", LR_TEST_AT_LEAST }, { "<", LR_TEST_LESS },      { ">", LR_TEST_MORE },
    { "=~", LR_TEST_MATCHES },  { "in", LR_TEST_IN },       { "nin", LR_TEST_NOT_IN },
    { "size", LR_TEST_SIZE },   { "empty", LR_TEST_EMPTY },
};

static lr_status parse_steps(path_parser *parser, lr_path *path, bool starts_with_name);
static lr_status parse_joined(path_parser *parser, lr_test_kind kind, lr_test *out);

static char peek(const path_parser *parser)
{
    return (char)(parser->at < parser->text.length ? parser->text.data[parser->at] : '\0');
}

static void skip_spaces(path_parser *parser)
{
    while (peek(parser) == ' ')
        parser->at++;
}

/* Moves past the word if it comes next, in any case. */
static bool take_here(path_parser *parser, const char *word)
{
    const size_t end = parser->at + strlen(word);
    if (end > parser->text.length ||
        !lr_text_is_word(lr_text_slice(parser->text, parser->at, end), word))
        return false;
    parser->at = end;
    return true;
}

static bool take(path_parser *parser, const char *word)
{
    skip_spaces(parser);
    return take_here(parser, word);
}

static lr_text take_while(path_parser *parser, const char *characters, bool are_wanted)
{
    const size_t start = parser->at;
    while (peek(parser) && (strchr(characters, peek(parser)) != NULL) == are_wanted)
        parser->at++;
    return lr_text_slice(parser->text, start, parser->at);
}

static lr_status expected(const path_parser *parser, const char *what)
{
    const size_t position = lr_utf8_length(lr_text_slice(parser->text, 0, parser->at)) + 1;
    return lr_reject(parser->cx, "the path `%.*s` needs %s at character %zu", LR_SHOW(parser->text),
                     what, position);
}

static lr_status descend(path_parser *parser)
{
    return ++parser->depth > parser->cx->limits.depth ? lr_reject_limit(parser->cx, depth) : LR_OK;
}

/* What is between the next character and the next unescaped one like it. */
static lr_status parse_delimited(path_parser *parser, lr_text *out)
{
    const char delimiter = parser->text.data[parser->at++];
    for (size_t end = parser->at; end < parser->text.length; end++) {
        if (parser->text.data[end] == delimiter) {
            *out = lr_text_slice(parser->text, parser->at, end);
            parser->at = end + 1;
            return LR_OK;
        }
        end += parser->text.data[end] == '\\';
    }
    parser->at = parser->text.length;
    return expected(parser, delimiter == '/' ? "a closing `/`" : "a closing quote");
}

static bool is_at_quote(path_parser *parser)
{
    skip_spaces(parser);
    return peek(parser) == '\'' || peek(parser) == '"';
}

static lr_status parse_quoted(path_parser *parser, lr_text *out)
{
    if (!is_at_quote(parser))
        return expected(parser, "a quoted name");
    lr_text raw = { NULL };
    LR_TRY(parse_delimited(parser, &raw));
    return lr_unescape_java(parser->cx, raw, out);
}

/* ---- Filters ---- */

static lr_status parse_scalar(path_parser *parser, lr_json *out)
{
    if (is_at_quote(parser)) {
        lr_text text = { NULL };
        LR_TRY(parse_quoted(parser, &text));
        *out = lr_json_scalar(LR_JSON_STRING, text);
    } else if (take(parser, "true")) {
        *out = (lr_json){ .kind = LR_JSON_TRUE };
    } else if (take(parser, "false")) {
        *out = (lr_json){ .kind = LR_JSON_FALSE };
    } else if (take(parser, "null")) {
        *out = lr_json_null;
    } else {
        double number = 0;
        *out = lr_json_scalar(LR_JSON_NUMBER, take_while(parser, "0123456789+-.eE", true));
        if (!lr_parse_double(lr_json_chars(out), &number))
            return expected(parser, "`@`, a number or a quoted text");
    }
    return LR_OK;
}

static lr_status parse_list(path_parser *parser, lr_json *out)
{
    lr_json *items = NULL;
    uint32_t count = 0;
    uint32_t capacity = 0;
    while (!take(parser, "]")) {
        if (count > 0 && !take(parser, ","))
            return expected(parser, "`,` or `]`");
        LR_TRY(LR_RESERVE(&parser->cx->arena, items, count, capacity));
        LR_TRY(parse_scalar(parser, &items[count++]));
    }
    *out = lr_json_array(items, count);
    return LR_OK;
}

static lr_status parse_operand(path_parser *parser, lr_path_operand *out)
{
    if (take(parser, "["))
        return parse_list(parser, &out->constant);
    const bool is_relative = take(parser, "@");
    if (!is_relative && !take(parser, "$"))
        return parse_scalar(parser, &out->constant);
    lr_path *path = LR_NEW(&parser->cx->arena, lr_path);
    if (!path)
        return LR_NOMEM;
    path->is_relative = is_relative;
    out->path = path;
    return parse_steps(parser, path, false);
}

static lr_status parse_regex(path_parser *parser, const lr_regex **out)
{
    skip_spaces(parser);
    if (peek(parser) != '/')
        return expected(parser, "a `/pattern/`");
    lr_text pattern = { NULL };
    LR_TRY(parse_delimited(parser, &pattern));
    const uint32_t flags = take_here(parser, "i") ? LR_REGEX_IGNORE_CASE : 0;
    return lr_regex_compile(parser->cx, pattern, flags, out);
}

static lr_status parse_comparison(path_parser *parser, lr_test *out)
{
    LR_TRY(parse_operand(parser, &out->left));
    out->kind = LR_TEST_EXISTS;
    for (size_t i = 0; i < LR_COUNT(operators) && out->kind == LR_TEST_EXISTS; i++)
        if (take(parser, operators[i].spelling))
            out->kind = operators[i].kind;
    if (out->kind == LR_TEST_EXISTS)
        return out->left.path ? LR_OK : expected(parser, "an operator");
    return out->kind == LR_TEST_MATCHES ? parse_regex(parser, &out->regex)
                                        : parse_operand(parser, &out->right);
}

static lr_status parse_primary(path_parser *parser, lr_test *out)
{
    const uint64_t depth = parser->depth;
    LR_TRY(descend(parser));
    if (take(parser, "!")) {
        lr_test *negated = LR_NEW(&parser->cx->arena, lr_test);
        if (!negated)
            return LR_NOMEM;
        *out = (lr_test){ .kind = LR_TEST_NOT, .first = negated };
        LR_TRY(parse_primary(parser, negated));
    } else if (take(parser, "(")) {
        LR_TRY(parse_joined(parser, LR_TEST_ANY, out));
        if (!take(parser, ")"))
            return expected(parser, "`)`");
    } else {
        LR_TRY(parse_comparison(parser, out));
    }
    parser->depth = depth;
    return LR_OK;
}

static lr_status parse_joined(path_parser *parser, lr_test_kind kind, lr_test *out)
{
    out->kind = kind;
    const lr_test **link = &out->first;
    do {
        lr_test *part = LR_NEW(&parser->cx->arena, lr_test);
        if (!part)
            return LR_NOMEM;
        LR_TRY(kind == LR_TEST_ANY ? parse_joined(parser, LR_TEST_ALL, part)
                                   : parse_primary(parser, part));
        *link = part;
        link = &part->next;
    } while (take(parser, kind == LR_TEST_ANY ? "||" : "&&"));
    return LR_OK;
}

static lr_status parse_filter(path_parser *parser, lr_path_step *step)
{
    lr_test *test = LR_NEW(&parser->cx->arena, lr_test);
    if (!test)
        return LR_NOMEM;
    step->kind = LR_STEP_FILTER;
    step->test = test;
    skip_spaces(parser);
    if (peek(parser) != '(')
        return expected(parser, "`(`");
    if (++parser->open_filters > MAX_NESTED_FILTERS)
        return lr_reject(parser->cx, "filters nest at most %d deep", MAX_NESTED_FILTERS);
    LR_TRY(parse_primary(parser, test));
    parser->open_filters--;
    return LR_OK;
}

/* ---- Steps ---- */

static lr_status add_name(path_parser *parser, lr_path_step *step, lr_text name)
{
    step->kind = LR_STEP_MEMBERS;
    return LR_APPEND(&parser->cx->arena, step->names, step->count, step->capacity, name);
}

static lr_status parse_names(path_parser *parser, lr_path_step *step)
{
    do {
        lr_text name = { NULL };
        LR_TRY(parse_quoted(parser, &name));
        LR_TRY(add_name(parser, step, name));
    } while (take(parser, ","));
    return LR_OK;
}

static bool take_integer(path_parser *parser, int64_t *out)
{
    skip_spaces(parser);
    const size_t start = parser->at;
    int64_t number = 0;
    if (!lr_parse_long(take_while(parser, "-0123456789", true), &number)) {
        parser->at = start;
        return false;
    }
    *out = number;
    return true;
}

static void parse_slice_end(path_parser *parser, bool has_from, int64_t from, lr_path_step *step)
{
    step->kind = LR_STEP_SLICE;
    step->from = from;
    step->to = INT64_MAX;
    /* Only a bound that stands alone counts from the end. */
    if (take_integer(parser, &step->to) && has_from) {
        step->from = from < 0 ? 0 : from;
        step->to = step->to < 0 ? 0 : step->to;
    }
}

static lr_status parse_positions(path_parser *parser, lr_path_step *step)
{
    int64_t index = 0;
    bool has_index = take_integer(parser, &index);
    if (take(parser, ":")) {
        parse_slice_end(parser, has_index, index, step);
        return LR_OK;
    }
    step->kind = LR_STEP_ELEMENTS;
    for (; has_index; has_index = take_integer(parser, &index)) {
        LR_TRY(LR_APPEND(&parser->cx->arena, step->indexes, step->count, step->capacity, index));
        if (!take(parser, ","))
            return LR_OK;
    }
    return expected(parser, "an index, a quoted name, `*` or `?( )`");
}

static lr_status parse_brackets(path_parser *parser, lr_path_step *step)
{
    if (take(parser, "*"))
        step->kind = LR_STEP_EVERY;
    else if (take(parser, "?"))
        LR_TRY(parse_filter(parser, step));
    else if (is_at_quote(parser))
        LR_TRY(parse_names(parser, step));
    else
        LR_TRY(parse_positions(parser, step));
    return take(parser, "]") ? LR_OK : expected(parser, "`]`");
}

/* What follows a dot. */
static lr_status parse_step(path_parser *parser, lr_path_step *step)
{
    if (take_here(parser, "["))
        return parse_brackets(parser, step);
    if (take_here(parser, "*")) {
        step->kind = LR_STEP_EVERY;
        return LR_OK;
    }
    const lr_text name = take_while(parser, parser->open_filters ? " .[()]=!<>&|" : " .[(", false);
    if (name.length == 0)
        return expected(parser, "a name");
    if (!take_here(parser, "()"))
        return add_name(parser, step, name);
    for (size_t i = 0; i < LR_COUNT(functions); i++) {
        if (lr_text_is(name, functions[i].name)) {
            step->kind = LR_STEP_FUNCTION;
            step->function = functions[i].function;
            return LR_OK;
        }
    }
    return lr_reject(parser->cx, "paths have no function `%.*s()`", LR_SHOW(name));
}

static bool leads_to_one_place(const lr_path_step *step)
{
    if (step->kind == LR_STEP_MEMBERS)
        return !step->scans && (step->count == 1 || !step->next);
    if (step->kind == LR_STEP_ELEMENTS)
        return !step->scans && step->count == 1;
    return !step->scans && step->kind == LR_STEP_FUNCTION;
}

static lr_status parse_steps(path_parser *parser, lr_path *path, bool starts_with_name)
{
    const lr_path_step **link = &path->first;
    while (starts_with_name || peek(parser) == '.' || peek(parser) == '[') {
        lr_path_step *step = LR_NEW(&parser->cx->arena, lr_path_step);
        if (!step)
            return LR_NOMEM;
        LR_TRY(descend(parser));
        step->scans = take_here(parser, "..");
        if (!step->scans)
            (void)take_here(parser, ".");
        LR_TRY(parse_step(parser, step));
        *link = step;
        link = &step->next;
        starts_with_name = false;
    }
    path->is_definite = true;
    for (const lr_path_step *step = path->first; step; step = step->next)
        path->is_definite &= leads_to_one_place(step);
    return LR_OK;
}

lr_status lr_path_compile(lr_context *cx, lr_text text, const lr_path **out)
{
    path_parser parser = { .cx = cx, .text = lr_text_trim(text) };
    lr_path *path = LR_NEW(&cx->arena, lr_path);
    if (!path)
        return LR_NOMEM;
    const bool has_root = take_here(&parser, "$") || take_here(&parser, "@");
    LR_TRY(parse_steps(&parser, path, !has_root));
    if (parser.at < parser.text.length)
        return expected(&parser, "`.` or `[` (write an unusual name as `['a b']`)");
    *out = path;
    return LR_OK;
}
