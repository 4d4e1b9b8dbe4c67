/* The condition is parsed in full, and the translation is written from the parts. The only text of
 * the user's in it is the digits of numbers and the contents of quoted strings. So it can name no
 * table, function or file of DuckDB's, and cannot end the clause that it is put in.
 *
 *     condition = conjunction { OR conjunction }       sum     = product { (+ | - | ||) product }
 *     conjunction = negation { AND negation }          product = signed { (* | / | % | DIV) signed
 * } negation = NOT negation | sum [ test ]           signed  = (+ | -) signed | primary
 */
#include "compiler/fusion/plugins/spark_sql.h"

#include "compiler/fusion/plugins/sql_terms.h"
#include "runtime/number/parse.h"

/* DuckDB allows 1,000 levels, and copies some operands at each. */
enum { MAX_OPERATIONS = 200, MAX_DEPTH = 12, MAX_DECIMAL_DIGITS = 38 };

typedef enum token_kind { END, SYMBOL, WORD, QUOTED_NAME, STRING, NUMBER } token_kind;

typedef struct token {
    token_kind kind;
    lr_text text; /* as written */
} token;

typedef struct parser {
    lr_arena *arena;
    lr_fault *fault;
    lr_spark_table *tables;
    uint32_t table_count;
    token token;
    lr_text rest; /* after the token */
    uint32_t operation_count;
    uint32_t depth;
} parser;

typedef LR_VECTOR(lr_sql_term) term_list;
typedef lr_status rule(parser *p, lr_sql_term *out);

/* ---- Tokens ---- */

static bool is_in_word(char c)
{
    return lr_is_letter(c) || lr_is_digit(c) || c == '_' || (uint8_t)c > INT8_MAX;
}

static size_t skip_digits(lr_text text, size_t at)
{
    while (at < text.length && lr_is_digit(text.data[at]))
        at++;
    return at;
}

static size_t number_length(lr_text text)
{
    size_t end = skip_digits(text, 0);
    if (end < text.length && text.data[end] == '.')
        end = skip_digits(text, end + 1);
    if (end + 1 >= text.length || (text.data[end] | ' ') != 'e')
        return end;
    const size_t digits = end + 1 + (text.data[end + 1] == '-' || text.data[end + 1] == '+');
    return skip_digits(text, digits) > digits ? skip_digits(text, digits) : end;
}

/* A string escapes with a backslash, and a name doubles its backticks. 0 if it is never closed. */
static size_t quoted_length(lr_text text)
{
    const char quote = text.data[0];
    for (size_t at = 1; at < text.length; at++) {
        if (quote == '`' ? lr_text_starts_with(lr_text_slice(text, at, text.length), LR_TEXT("``"))
                         : text.data[at] == '\\')
            at++;
        else if (text.data[at] == quote)
            return at + 1;
    }
    return 0;
}

static token first_token(lr_text text)
{
    static const char *const symbols[] = { "<=>", "<=", ">=", "<>", "!=", "==", "||", "--" };
    if (text.length == 0)
        return (token){ END, text };
    const char first = text.data[0];
    if (lr_is_digit(first) || (first == '.' && skip_digits(text, 1) > 1))
        return (token){ NUMBER, { text.data, number_length(text) } };
    if ((first == '\'' || first == '"' || first == '`') && quoted_length(text) > 0)
        return (token){ first == '`' ? QUOTED_NAME : STRING, { text.data, quoted_length(text) } };
    size_t length = 0;
    while (length < text.length && is_in_word(text.data[length]))
        length++;
    if (length > 0)
        return (token){ WORD, { text.data, length } };
    for (size_t i = 0; i < LR_COUNT(symbols); i++)
        if (lr_text_starts_with(text, lr_text_of(symbols[i])))
            return (token){ SYMBOL, { text.data, strlen(symbols[i]) } };
    return (token){ SYMBOL, { text.data, 1 } };
}

/* Gives the token that was current. `--` starts a comment. */
static token advance(parser *p)
{
    const token passed = p->token;
    for (bool is_comment = true; is_comment;) {
        const lr_text text = lr_text_trim(p->rest);
        p->token = first_token(text);
        is_comment = lr_text_is(p->token.text, "--");
        size_t end = p->token.text.length;
        while (is_comment && end < text.length && text.data[end] != '\n')
            end++;
        p->rest = lr_text_slice(text, end, text.length);
    }
    return passed;
}

static bool is_at(const parser *p, const char *word)
{
    return lr_text_is_word(p->token.text, word);
}

/* The list ends with NULL. */
static bool is_at_any(const parser *p, const char *const *words)
{
    while (*words && !is_at(p, *words))
        words++;
    return *words != NULL;
}

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static bool skip(parser *p, const char *word)
{
    const bool is_there = is_at(p, word);
    if (is_there)
        (void)advance(p);
    return is_there;
}

static lr_status refuse_token(const parser *p)
{
    if (p->token.kind == END)
        return lr_fail(p->fault, LR_INVALID, "the condition ends too soon");
    const lr_text rest = { p->token.text.data, p->token.text.length + p->rest.length };
    return lr_fail(p->fault, LR_INVALID, "lariat cannot read the condition from `%.*s`",
                   LR_SHOW(rest));
}

static lr_status expect(parser *p, const char *word)
{
    return skip(p, word) ? LR_OK : refuse_token(p);
}

/* ---- Literals and columns ---- */

static lr_status make_term(const char *text, lr_term_type type, lr_sql_term *out)
{
    *out = (lr_sql_term){ text, type };
    return text ? LR_OK : LR_NOMEM;
}

static lr_status number_literal(parser *p, lr_sql_term *out)
{
    const lr_text digits = advance(p).text;
    (void)skip(p, "L");
    const char *text = lr_arena_copy(p->arena, digits);
    int64_t whole = 0;
    const lr_term_type type = lr_parse_long(digits, &whole) ? LR_TERM_INTEGER
                              : text && (strpbrk(text, "eE") || digits.length > MAX_DECIMAL_DIGITS)
                                  ? LR_TERM_DOUBLE
                                  : LR_TERM_DECIMAL;
    return make_term(text, type, out);
}

/* `\%` and `\_` keep their backslashes, for LIKE. */
static lr_status append_string(const parser *p, lr_text quoted, lr_buffer *out)
{
    static const char escapes[] = "n\nt\tr\rb\b";
    for (size_t at = 1; at + 1 < quoted.length; at++) {
        const bool is_escaped = quoted.data[at] == '\\';
        char c = quoted.data[at += is_escaped];
        if (c == '\0' || (is_escaped && (lr_is_digit(c) || strchr("uUZ", c))))
            return lr_fail(p->fault, LR_INVALID, "lariat cannot read a character's code in %.*s",
                           LR_SHOW(quoted));
        if (is_escaped && lr_is_letter(c) && strchr(escapes, c))
            c = strchr(escapes, c)[1];
        lr_buffer_string(out, c == '\'' ? "'" : is_escaped && strchr("%_", c) ? "\\" : "");
        lr_buffer_put(out, c);
    }
    return LR_OK;
}

/* Spark joins strings that follow one another. */
static lr_status string_literal(parser *p, lr_sql_term *out)
{
    lr_buffer text = { .arena = p->arena };
    lr_buffer_string(&text, "CAST('");
    while (p->token.kind == STRING)
        LR_TRY(append_string(p, advance(p).text, &text));
    lr_buffer_append(&text, "' AS VARCHAR)", sizeof "' AS VARCHAR)");
    return make_term(text.failed ? NULL : text.data, LR_TERM_TEXT, out);
}

static lr_status interval_literal(parser *p, lr_sql_term *out)
{
    static const char *const units[] = { "years", "months",  "weeks",  "days",
                                         "hours", "minutes", "seconds" };
    const lr_text text = p->token.text;
    int64_t count = 0;
    if (!lr_parse_long(p->token.kind == STRING ? lr_text_slice(text, 1, text.length - 1) : text,
                       &count) ||
        count != (int32_t)count)
        return refuse_token(p);
    (void)advance(p);
    for (size_t i = 0; i < LR_COUNT(units); i++) {
        const lr_text singular = { units[i], strlen(units[i]) - 1 };
        if (is_at(p, units[i]) || lr_text_equal_ignoring_case(p->token.text, singular)) {
            (void)advance(p);
            return make_term(lr_arena_printf(p->arena, "to_%s(%d)", units[i], (int32_t)count),
                             LR_TERM_INTERVAL, out);
        }
    }
    return refuse_token(p);
}

static lr_status name_of(const parser *p, token name, lr_text *out)
{
    lr_buffer text = { .arena = p->arena };
    for (size_t at = 1; name.kind == QUOTED_NAME && at + 1 < name.text.length;
         at += 1 + (name.text.data[at] == '`'))
        lr_buffer_put(&text, name.text.data[at]);
    *out = name.kind == QUOTED_NAME ? lr_buffer_view(&text) : name.text;
    return lr_buffer_status(&text);
}

/* LR_TERM_NULL for a type that a condition cannot read. */
static lr_term_type type_of_field(const lr_schema *field)
{
    static const lr_term_type types[LR_SCHEMA_KIND_COUNT] = {
        [LR_SCHEMA_BOOLEAN] = LR_TERM_BOOLEAN,    [LR_SCHEMA_INT] = LR_TERM_INTEGER,
        [LR_SCHEMA_LONG] = LR_TERM_INTEGER,       [LR_SCHEMA_FLOAT] = LR_TERM_DOUBLE,
        [LR_SCHEMA_DOUBLE] = LR_TERM_DOUBLE,      [LR_SCHEMA_DECIMAL] = LR_TERM_DECIMAL,
        [LR_SCHEMA_STRING] = LR_TERM_TEXT,        [LR_SCHEMA_ENUM] = LR_TERM_TEXT,
        [LR_SCHEMA_DATE] = LR_TERM_DATE,          [LR_SCHEMA_TIME] = LR_TERM_TIME,
        [LR_SCHEMA_DATETIME] = LR_TERM_TIMESTAMP, [LR_SCHEMA_TIMESTAMP] = LR_TERM_TIMESTAMP,
    };
    const lr_schema *plain = lr_schema_plain(field);
    return lr_schema_is_choice(field) || plain->precision > MAX_DECIMAL_DIGITS ? LR_TERM_NULL
                                                                               : types[plain->kind];
}

static lr_status read_field(parser *p, lr_spark_table *table, const lr_field *field,
                            lr_sql_term *out)
{
    const lr_schema *plain = lr_schema_plain(field->type);
    const lr_term_type type = type_of_field(field->type);
    if (type == LR_TERM_NULL)
        return lr_fail(p->fault, LR_INVALID, "a condition cannot read the %s field `%.*s`",
                       lr_schema_kind_name(plain->kind), LR_SHOW(field->name));
    uint32_t number = 0;
    while (number < table->columns.count &&
           !lr_text_equal(table->columns.items[number], field->name))
        number++;
    if (number == table->columns.count) {
        const char *stored =
            type == LR_TERM_DECIMAL
                ? lr_arena_printf(p->arena, "DECIMAL(%d, %d)", plain->precision, plain->scale)
                : lr_term_type_in_duckdb(type);
        LR_TRY(stored ? LR_PUSH(p->arena, table->types, stored) : LR_NOMEM);
        LR_TRY(LR_PUSH(p->arena, table->columns, field->name));
    }
    return make_term(lr_arena_printf(p->arena, "%s%u", table->prefix, number), type, out);
}

/* `first` is the column's name, or its table's if a dot follows. */
static lr_status column(parser *p, token first, lr_sql_term *out)
{
    const bool is_qualified = skip(p, ".");
    if (is_qualified && p->token.kind != WORD && p->token.kind != QUOTED_NAME)
        return refuse_token(p);
    const token last = is_qualified ? advance(p) : first;
    lr_text table_name;
    lr_text name;
    LR_TRY(name_of(p, first, &table_name));
    LR_TRY(name_of(p, last, &name));
    uint32_t found_count = 0;
    for (lr_spark_table *table = p->tables; table < p->tables + p->table_count; table++) {
        if (is_qualified && !lr_text_equal_ignoring_case(table->name, table_name))
            continue;
        for (uint32_t i = 0; i < table->schema->count; i++)
            if (lr_text_equal_ignoring_case(table->schema->fields[i].name, name) &&
                found_count++ == 0)
                LR_TRY(read_field(p, table, &table->schema->fields[i], out));
    }
    const lr_text written = { first.text.data,
                              (size_t)(last.text.data - first.text.data) + last.text.length };
    if (found_count == 1)
        return LR_OK;
    return lr_fail(p->fault, LR_INVALID, "`%.*s` names %s field of the inputs", LR_SHOW(written),
                   found_count == 0 ? "no" : "more than one");
}

/* ---- Expressions ---- */

static rule condition;

static lr_status apply(parser *p, lr_text name, const lr_sql_term *arguments, uint32_t count,
                       lr_sql_term *out)
{
    if (++p->operation_count > MAX_OPERATIONS)
        return lr_fail(p->fault, LR_INVALID, "the condition has over %d operators and functions",
                       MAX_OPERATIONS);
    return lr_sql_apply(p->arena, name, arguments, count, out, p->fault);
}

static lr_status nested(parser *p, rule *inner, lr_sql_term *out)
{
    if (++p->depth > MAX_DEPTH)
        return lr_fail(p->fault, LR_INVALID, "the condition is nested over %d deep", MAX_DEPTH);
    LR_TRY(inner(p, out));
    p->depth--;
    return LR_OK;
}

/* Adds the terms of a list in parentheses to those in `terms`, and applies the operation. */
static lr_status call(parser *p, lr_text name, term_list terms, lr_sql_term *out)
{
    LR_TRY(expect(p, "("));
    for (bool has_more = !is_at(p, ")"); has_more; has_more = skip(p, ",")) {
        LR_TRY(nested(p, condition, out));
        LR_TRY(LR_PUSH(p->arena, terms, *out));
    }
    LR_TRY(expect(p, ")"));
    return apply(p, name, terms.items, terms.count, out);
}

static lr_status cast(parser *p, lr_sql_term *out)
{
    LR_TRY(expect(p, "("));
    LR_TRY(nested(p, condition, out));
    LR_TRY(expect(p, "as"));
    if (!is_at_any(p, WORDS("string", "int", "integer", "bigint", "long", "smallint", "double",
                            "float", "boolean", "date", "timestamp")))
        return refuse_token(p);
    LR_TRY(apply(p, advance(p).text, out, 1, out));
    return expect(p, ")");
}

/* The branches of a CASE, each as an `if`. `subject` is NULL unless they compare with one. */
static lr_status branches(parser *p, const lr_sql_term *subject, lr_sql_term *out)
{
    term_list terms = { 0 };
    while (skip(p, "when")) {
        LR_TRY(nested(p, condition, out));
        if (subject)
            LR_TRY(apply(p, LR_TEXT("="), (lr_sql_term[]){ *subject, *out }, 2, out));
        LR_TRY(LR_PUSH(p->arena, terms, *out));
        LR_TRY(expect(p, "then"));
        LR_TRY(nested(p, condition, out));
        LR_TRY(LR_PUSH(p->arena, terms, *out));
    }
    if (terms.count == 0)
        return refuse_token(p);
    LR_TRY(skip(p, "else") ? nested(p, condition, out) : make_term("NULL", LR_TERM_NULL, out));
    for (uint32_t i = terms.count; i > 0; i -= 2)
        LR_TRY(apply(p, LR_TEXT("if"),
                     (lr_sql_term[]){ terms.items[i - 2], terms.items[i - 1], *out }, 3, out));
    return expect(p, "end");
}

static lr_status choice(parser *p, lr_sql_term *out)
{
    if (is_at(p, "when"))
        return branches(p, NULL, out);
    lr_sql_term subject;
    LR_TRY(nested(p, condition, &subject));
    return branches(p, &subject, out);
}

static lr_status after_word(parser *p, token word, lr_sql_term *out)
{
    if (lr_text_is_word(word.text, "case"))
        return choice(p, out);
    if (is_at(p, "("))
        return lr_text_is_word(word.text, "cast") ? cast(p, out)
                                                  : call(p, word.text, (term_list){ 0 }, out);
    if (lr_text_is_word(word.text, "interval") &&
        (p->token.kind == STRING || p->token.kind == NUMBER))
        return interval_literal(p, out);
    if (p->token.kind == STRING &&
        (lr_text_is_word(word.text, "date") || lr_text_is_word(word.text, "timestamp"))) {
        LR_TRY(string_literal(p, out));
        return apply(p, word.text, out, 1, out);
    }
    return column(p, word, out);
}

static lr_status primary(parser *p, lr_sql_term *out)
{
    if (skip(p, "(")) {
        LR_TRY(nested(p, condition, out));
        return expect(p, ")");
    }
    if (skip(p, "null"))
        return make_term("NULL", LR_TERM_NULL, out);
    if (is_at_any(p, WORDS("true", "false")))
        return make_term(lr_text_is_word(advance(p).text, "true") ? "true" : "false",
                         LR_TERM_BOOLEAN, out);
    switch (p->token.kind) {
    case NUMBER:
        return number_literal(p, out);
    case STRING:
        return string_literal(p, out);
    case QUOTED_NAME:
        return column(p, advance(p), out);
    case WORD:
        return is_at(p, "select") ? refuse_token(p) : after_word(p, advance(p), out);
    default:
        return refuse_token(p);
    }
}

static lr_status prefixed(parser *p, rule *operand, lr_sql_term *out)
{
    const lr_text name = advance(p).text;
    LR_TRY(nested(p, operand, out));
    return apply(p, name, out, 1, out);
}

/* Operands with any of the operators between them, which apply from the left. */
static lr_status chain(parser *p, const char *const *operators, rule *operand, lr_sql_term *out)
{
    LR_TRY(operand(p, out));
    while (is_at_any(p, operators)) {
        const lr_text name = advance(p).text;
        lr_sql_term operands[2] = { *out };
        LR_TRY(operand(p, &operands[1]));
        LR_TRY(apply(p, name, operands, 2, out));
    }
    return LR_OK;
}

static lr_status signed_term(parser *p, lr_sql_term *out)
{
    return is_at_any(p, WORDS("+", "-")) ? prefixed(p, signed_term, out) : primary(p, out);
}

static lr_status product(parser *p, lr_sql_term *out)
{
    return chain(p, WORDS("*", "/", "%", "div"), signed_term, out);
}

static lr_status sum(parser *p, lr_sql_term *out)
{
    return chain(p, WORDS("+", "-", "||"), product, out);
}

static lr_status comparison(parser *p, lr_sql_term *out)
{
    return chain(p, WORDS("=", "==", "<>", "!=", "<=>", "<", "<=", ">", ">="), sum, out);
}

/* What follows IS or IS NOT. */
static lr_status identity_test(parser *p, bool *is_negated, lr_sql_term *term)
{
    lr_sql_term operands[2] = { *term };
    if (skip(p, "distinct")) {
        *is_negated = !*is_negated;
        LR_TRY(expect(p, "from"));
    } else if (!is_at_any(p, WORDS("null", "true", "false"))) {
        return refuse_token(p);
    }
    LR_TRY(sum(p, &operands[1]));
    return apply(p, LR_TEXT("<=>"), operands, 2, term);
}

/* IN, BETWEEN, LIKE and the like, applied to `*term`. */
static lr_status membership_test(parser *p, lr_sql_term *term)
{
    lr_sql_term operands[3] = { *term };
    if (skip(p, "in"))
        return call(p, LR_TEXT("in"), (term_list){ operands, 1 }, term);
    if (!is_at_any(p, WORDS("between", "like", "ilike", "rlike", "regexp")))
        return refuse_token(p);
    const bool is_range = is_at(p, "between");
    const lr_text name = advance(p).text;
    LR_TRY(sum(p, &operands[1]));
    if (is_range) {
        LR_TRY(expect(p, "and"));
        LR_TRY(sum(p, &operands[2]));
    }
    return apply(p, name, operands, is_range ? 3 : 2, term);
}

static lr_status negation(parser *p, lr_sql_term *out)
{
    if (is_at_any(p, WORDS("not", "!")))
        return prefixed(p, negation, out);
    LR_TRY(comparison(p, out));
    if (!is_at_any(p, WORDS("is", "not", "in", "between", "like", "ilike", "rlike", "regexp")))
        return LR_OK;
    const bool is_identity = skip(p, "is");
    bool is_negated = skip(p, "not");
    LR_TRY(is_identity ? identity_test(p, &is_negated, out) : membership_test(p, out));
    return is_negated ? apply(p, LR_TEXT("not"), out, 1, out) : LR_OK;
}

static lr_status conjunction(parser *p, lr_sql_term *out)
{
    return chain(p, WORDS("and"), negation, out);
}

static lr_status condition(parser *p, lr_sql_term *out)
{
    return chain(p, WORDS("or"), conjunction, out);
}

lr_status lr_translate_spark_sql(lr_arena *arena, lr_text text, lr_spark_table *tables,
                                 uint32_t table_count, const char **out, lr_fault *fault)
{
    parser p = { arena, fault, tables, table_count, .rest = text };
    (void)advance(&p);
    lr_sql_term whole;
    LR_TRY(condition(&p, &whole));
    if (p.token.kind != END)
        return refuse_token(&p);
    if (whole.type != LR_TERM_BOOLEAN)
        return lr_fail(fault, LR_INVALID, "the condition gives %s, and not true or false",
                       lr_term_type_name(whole.type));
    *out = whole.text;
    return LR_OK;
}
