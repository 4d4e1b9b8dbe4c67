/* Spark converts mixed types where DuckDB would refuse them, and gives null where DuckDB would
 * fail. So every operation is declared with the types that it takes, and conversions are written
 * out. */
#include "compiler/fusion/plugins/sql_terms.h"

#include "runtime/base/buffer.h"

/* Each letter of `params` and `result` is a type:
 *
 *     t text    b boolean    i integer    f double    d date    s timestamp    v interval
 *     c the one type that all such arguments convert to    n the same, and a number    a anything
 *
 * A `+` lets the last parameter repeat. In `sql`, `$1` is an argument. `$,` and `$|` are all the
 * arguments of the last parameter, with commas or `||` between them. */
typedef struct operation {
    const char *names; /* between spaces */
    const char *params;
    char result;
    const char *sql;
} operation;

/* The first that fits is taken. */
static const operation operations[] = {
    { "or", "bb", 'b', "($1 OR $2)" },
    { "and", "bb", 'b', "($1 AND $2)" },
    { "not !", "b", 'b', "(NOT $1)" },
    { "= ==", "cc", 'b', "($1 = $2)" },
    { "<> !=", "cc", 'b', "($1 <> $2)" },
    { "<=>", "cc", 'b', "($1 IS NOT DISTINCT FROM $2)" },
    { "<", "cc", 'b', "($1 < $2)" },
    { "<=", "cc", 'b', "($1 <= $2)" },
    { ">", "cc", 'b', "($1 > $2)" },
    { ">=", "cc", 'b', "($1 >= $2)" },
    { "between", "ccc", 'b', "($1 BETWEEN $2 AND $3)" },
    { "in", "cc+", 'b', "($1 IN ($,))" },
    { "like", "tt", 'b', "($1 LIKE $2 ESCAPE '\\')" },
    { "ilike", "tt", 'b', "($1 ILIKE $2 ESCAPE '\\')" },
    { "rlike regexp regexp_like", "tt", 'b', "regexp_matches($1, $2)" },
    { "isnull", "a", 'b', "($1 IS NULL)" },
    { "isnotnull", "a", 'b', "($1 IS NOT NULL)" },
    { "if", "bcc", 'c', "(CASE WHEN $1 THEN $2 ELSE $3 END)" },
    { "coalesce nvl ifnull", "c+", 'c', "coalesce($,)" },
    { "nullif", "cc", 'c', "nullif($1, $2)" },
    { "least", "c+", 'c', "least($,)" },
    { "greatest", "c+", 'c', "greatest($,)" },

    { "+", "n", 'n', "$1" },
    { "-", "n", 'n', "(- $1)" },
    { "+", "nn", 'n', "($1 + $2)" },
    { "-", "nn", 'n', "($1 - $2)" },
    { "*", "nn", 'n', "($1 * $2)" },
    { "/", "ff", 'f', "($1 / nullif($2, 0))" },
    { "% mod", "nn", 'n', "($1 % nullif($2, 0))" },
    { "div", "ii", 'i', "($1 // $2)" },
    { "abs", "n", 'n', "abs($1)" },
    { "floor", "n", 'i', "TRY_CAST(floor($1) AS BIGINT)" },
    { "ceil ceiling", "n", 'i', "TRY_CAST(ceil($1) AS BIGINT)" },
    { "round", "n", 'n', "round($1)" },
    { "pow power", "ff", 'f', "pow($1, $2)" },

    { "|| concat", "t+", 't', "($|)" },
    { "lower lcase", "t", 't', "lower($1)" },
    { "upper ucase", "t", 't', "upper($1)" },
    { "trim", "t", 't', "trim($1, ' ')" },
    { "ltrim", "t", 't', "ltrim($1, ' ')" },
    { "rtrim", "t", 't', "rtrim($1, ' ')" },
    { "length char_length", "t", 'i', "length($1)" },
    { "substring substr", "ti", 't', "substring($1, $2)" },
    { "substring substr", "tii", 't', "substring($1, if($2 = 0, 1, $2), greatest($3, 0))" },
    { "left", "ti", 't', "left($1, greatest($2, 0))" },
    { "right", "ti", 't', "right($1, greatest($2, 0))" },
    { "replace", "ttt", 't', "replace($1, $2, $3)" },
    { "instr", "tt", 'i', "instr($1, $2)" },
    { "contains", "tt", 'b', "contains($1, $2)" },
    { "startswith", "tt", 'b', "starts_with($1, $2)" },
    { "endswith", "tt", 'b', "ends_with($1, $2)" },

    { "+ date_add", "di", 'd', "($1 + CAST($2 AS INTEGER))" },
    { "- date_sub", "di", 'd', "($1 - CAST($2 AS INTEGER))" },
    { "+", "sv", 's', "($1 + $2)" },
    { "-", "sv", 's', "($1 - $2)" },
    { "datediff", "dd", 'i', "($1 - $2)" },
    { "year", "d", 'i', "year($1)" },
    { "month", "d", 'i', "month($1)" },
    { "day dayofmonth", "d", 'i', "day($1)" },
    { "hour", "s", 'i', "hour($1)" },

    /* These are also what CAST becomes. Spark drops a fraction, where DuckDB would round it. */
    { "string", "t", 't', "$1" },
    { "int integer bigint long smallint", "i", 'i', "$1" },
    { "int integer bigint long smallint", "n", 'i', "TRY_CAST(trunc($1) AS BIGINT)" },
    { "double float", "f", 'f', "$1" },
    { "boolean", "b", 'b', "$1" },
    { "date to_date", "d", 'd', "$1" },
    { "timestamp to_timestamp", "s", 's', "$1" },
};

const char *lr_term_type_in_duckdb(lr_term_type type)
{
#define AS_SQL(tag, name, sql) sql,
    static const char *const names[] = { LR_TERM_TYPES(AS_SQL) };
    return names[type];
}

const char *lr_term_type_name(lr_term_type type)
{
#define AS_NAME(tag, name, sql) name,
    static const char *const names[] = { LR_TERM_TYPES(AS_NAME) };
    return names[type];
}

static bool is_number(lr_term_type type)
{
    return type >= LR_TERM_INTEGER && type <= LR_TERM_DOUBLE;
}

static bool has_date(lr_term_type type)
{
    return type == LR_TERM_DATE || type == LR_TERM_TIMESTAMP;
}

static bool converts(lr_term_type from, lr_term_type to)
{
    if (from == to || from == LR_TERM_NULL || (has_date(from) && has_date(to)))
        return true;
    if (from == LR_TERM_TEXT || to == LR_TERM_TEXT)
        return from != LR_TERM_INTERVAL && to != LR_TERM_INTERVAL && to != LR_TERM_INTEGER;
    return is_number(from) && is_number(to) && from < to;
}

static char param_letter(const operation *op, uint32_t argument)
{
    const size_t count = strcspn(op->params, "+");
    return op->params[argument < count ? argument : count - 1];
}

/* Text beside an integer may have a fraction, so both are then read as decimals. */
static lr_term_type common_type(const operation *op, const lr_sql_term *arguments, uint32_t count)
{
    lr_term_type widest = LR_TERM_NULL;
    bool has_text = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!strchr("cn", param_letter(op, i)))
            continue;
        has_text |= arguments[i].type == LR_TERM_TEXT;
        widest = arguments[i].type > widest ? arguments[i].type : widest;
    }
    if (strchr(op->params, 'n') && (has_text || !is_number(widest)))
        return LR_TERM_DOUBLE;
    return has_text && widest == LR_TERM_INTEGER ? LR_TERM_DECIMAL : widest;
}

static lr_term_type type_of_letter(char letter, lr_term_type common, lr_term_type given)
{
    static const char letters[] = "tbifdsv";
    static const lr_term_type types[] = { LR_TERM_TEXT,    LR_TERM_BOOLEAN, LR_TERM_INTEGER,
                                          LR_TERM_DOUBLE,  LR_TERM_DATE,    LR_TERM_TIMESTAMP,
                                          LR_TERM_INTERVAL };
    const char *found = strchr(letters, letter);
    return found ? types[found - letters] : letter == 'a' ? given : common;
}

/* One operation with its arguments. */
typedef struct application {
    const operation *op;
    const lr_sql_term *arguments;
    uint32_t count;
    lr_term_type common;
} application;

static lr_term_type wanted_type(const application *call, uint32_t argument)
{
    return type_of_letter(param_letter(call->op, argument), call->common,
                          call->arguments[argument].type);
}

static bool fits(const application *call)
{
    const size_t least = strcspn(call->op->params, "+");
    if (call->count < least || (call->count > least && !call->op->params[least]))
        return false;
    for (uint32_t i = 0; i < call->count; i++)
        if (!converts(call->arguments[i].type, wanted_type(call, i)))
            return false;
    return true;
}

static void write_argument(const application *call, uint32_t argument, lr_buffer *out)
{
    const lr_sql_term *term = &call->arguments[argument];
    const lr_term_type wanted = wanted_type(call, argument);
    /* DuckDB widens an integer to a decimal that has room for it. */
    if (term->type == wanted || (term->type == LR_TERM_INTEGER && wanted == LR_TERM_DECIMAL))
        lr_buffer_string(out, term->text);
    else
        lr_buffer_printf(out, "TRY_CAST(%s AS %s)", term->text, lr_term_type_in_duckdb(wanted));
}

static void write_application(const application *call, lr_buffer *out)
{
    const uint32_t last_param = (uint32_t)strcspn(call->op->params, "+") - 1;
    for (const char *at = call->op->sql; *at; at++) {
        if (*at != '$') {
            lr_buffer_put(out, *at);
        } else if (lr_is_digit(*++at)) {
            write_argument(call, (uint32_t)(*at - '1'), out);
        } else {
            for (uint32_t i = last_param; i < call->count; i++) {
                lr_buffer_string(out, i == last_param ? "" : *at == ',' ? ", " : " || ");
                write_argument(call, i, out);
            }
        }
    }
    lr_buffer_put(out, '\0');
}

static bool has_name(const operation *op, lr_text name)
{
    for (const char *at = op->names; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        if (length == name.length && strncasecmp(at, name.data, length) == 0)
            return true;
        at += length;
    }
    return false;
}

lr_status lr_sql_apply(lr_arena *arena, lr_text name, const lr_sql_term *arguments, uint32_t count,
                       lr_sql_term *out, lr_fault *fault)
{
    lr_buffer text = { .arena = arena };
    bool is_known = false;
    for (const operation *op = operations; op < operations + LR_COUNT(operations); op++) {
        if (!has_name(op, name))
            continue;
        is_known = true;
        const application call = { op, arguments, count, common_type(op, arguments, count) };
        if (!fits(&call))
            continue;
        write_application(&call, &text);
        *out = (lr_sql_term){ text.data, type_of_letter(op->result, call.common, call.common) };
        return lr_buffer_status(&text);
    }
    if (!is_known)
        return lr_fail(fault, LR_INVALID, "lariat does not have `%.*s` in a condition",
                       LR_SHOW(name));
    for (uint32_t i = 0; i < count; i++)
        lr_buffer_printf(&text, "%s%s", i > 0 ? " and " : "", lr_term_type_name(arguments[i].type));
    return lr_fail(fault, LR_INVALID, "`%.*s` cannot be applied to %.*s", LR_SHOW(name),
                   LR_SHOW(count > 0 ? lr_buffer_view(&text) : LR_TEXT("nothing")));
}
