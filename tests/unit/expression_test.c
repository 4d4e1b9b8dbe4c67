/* The rules of expressions, with and without optimising. The columns are those of the sample record
 * in expression_support.c. */
#include "compiler/expression/compile.h"
#include "runtime/vm/expression/signature.h"
#include "stdlib/registry.h"
#include "tests/unit/expression_support.h"

/* A rejection need only start as given. */
typedef struct example {
    const char *expression;
    const char *outcome;
} example;

static void check_examples(const example *examples, size_t count)
{
    cx->limits.steps = 100000;
    for (size_t i = 0; i < 2 * count; i++) {
        const example *wanted = &examples[i / 2];
        const char *outcome = evaluate_expression(wanted->expression, i % 2 == 0);
        const bool is_rejection = lr_text_starts_with(lr_text_of(outcome), LR_TEXT("reject"));
        expect(strncmp(outcome, wanted->outcome, strlen(wanted->outcome) + !is_rejection) == 0,
               "%s gave %s, not %s", wanted->expression, outcome, wanted->outcome);
    }
}

START_TEST(literals)
{
    static const example examples[] = {
        { "-0.5", "double -0.5" },
        { "n-1.5", "double 5.5" },
        { "1e3", "double 1000.0" },
        { "1.5f", "float 1.5" },
        { "1.5d", "double 1.5" },
        { "1.50B", "decimal 1.50" },
        { "5H", "bigint 5" },
        { "5l", "long 5" },
        { "0L", "long 0" },
        { "0x1F", "int 31" },
        { "010", "int 8" },
        { "09", "refuse" },
        { "99999999999999999999L", "refuse" },
        { "'' + 1.0E23", "string 1.0E23" },
        { "s + '\\\\' + s + 'x'", "string Hello\\Hellox" },
        { "'\\d\\'\\u00e9\\uD83D\\uDE00'", "string \\d'é😀" },
        { "'\\uD83D'", "refuse" },
        { "1 .. 3", "list [1, 2, 3]" },
        { "{1, 1, 2}", "set [1, 2]" },
        { "{'a' : 1, 'a' : 2}", "map {a=2}" },
        { "new(\"java.math.BigDecimal\", '1.10')", "decimal 1.10" },
        { "new(\"java.math.BigDecimal\", x)", "decimal 2.5" },
        { "new(\"java.io.File\", s)", "refuse" },
        { "größe * 2", "long 4" },
        { "‘s’", "refuse" },
    };
    check_examples(examples, LR_COUNT(examples));
}

START_TEST(layout)
{
    static const example examples[] = {
        { "var k = 1\nk + 1", "int 2" },
        { "n +\n1", "long 8" },
        { "n\n-1", "int -1" },
        { "(n\n- 1)", "long 6" },
        { "n\n+ 1", "refuse" },
        { "n--1", "long 8" },
        { "n // one\n# two\n--three\n", "long 7" },
        { "n /* one\ntwo */ + 1", "long 8" },
        { "if (yes)\n{\n1\n}\nelse\n{\n2\n}", "int 1" },
        { "if (yes) { return 1 } 2", "int 1" },
        { "if (yes) { var q = 1; q }", "int 1" },
        { "if (yes) { s eq 'x' or n gt 1 and yes }", "boolean true" },
        { "if (yes) { if (zero) { 1 } else if (n) { 2 } }", "int 2" },
        { "{ var q = 1; q }", "int 1" },
        { "{\n'a' : 1,\n'b' : 2\n}['b']", "int 2" },
        { "zero ? s : concat(s, s)", "string HelloHello" },
        { "yes ? string:trim(s) : size(s)", "string Hello" },
        { "size(tags).toString()", "string 2" },
        { "break", "refuse" },
        { "while (yes) { var f = function() { break } }", "refuse" },
    };
    check_examples(examples, LR_COUNT(examples));
}

START_TEST(operators)
{
    static const example examples[] = {
        { "n & 5", "long 5" },
        { "-1 % 7", "int 6" },
        { "n % -2", "reject: `%` on integers needs" },
        { "n / zero", "reject: division by zero" },
        { "2147483647 + 1", "long 2147483648" },
        { "big + 1", "bigint 9223372036854775808" },
        { "(-big - 1) / -1", "bigint 9223372036854775808" },
        { "-(-big - 1)", "bigint 9223372036854775808" },
        { "-(big + 2) % 10", "bigint 1" },
        { "digits * 2", "int 20" },
        { "'1.5' * 2", "double 3.0" },
        { "' 1.5' * 2", "reject" },
        { "2.50B * 2", "int 5" },
        { "s + nil", "reject: the right side of `+` is null" },
        { "s + NaN", "string Hello" },
        { "blank < 9.0", "boolean true" },
        { "'9.5' > 9", "reject" },
        { "nil <= missing", "boolean true" },
        { "!nil", "reject" },
        { "[1] == [1]", "boolean false" },
        { "arrays:asList(1) == arrays:asList(1)", "boolean true" },
        { "{'a' : 1, 'b' : 2} == {'b' : 2, 'a' : 1}", "boolean true" },
        { "doc.get('n') + 1", "long 5" },
        { "doc.get('n') > 1", "boolean true" },
        { "doc.get('n') == '4'", "boolean true" },
        { "doc.get('s') == 'ok'", "boolean false" },
        { "s.charAt(0) == 'H'", "boolean true" },
        { "n =~ 1L .. 9L", "boolean false" },
        { "s =~ '('", "reject" },
    };
    check_examples(examples, LR_COUNT(examples));
}

START_TEST(members)
{
    static const example examples[] = {
        { "doc.n", "json 4" },
        { "doc['in'].k[1]", "json 2" },
        { "tags[0]", "json \"p\"" },
        { "tags[2]", "reject: there is no position 2" },
        { "a.b", "long 3" },
        { "a.b.toString()", "string 3" },
        { "a ?: a.b", "null null" },
        { "nil.trim()", "reject: `nil` is null" },
        { "nil.trim() ?: 'none'", "string none" },
        { "(nil).trim()", "null null" },
        { "doc.absent.getAsString()", "null null" },
        { "empty(s.split('-')[2])", "boolean true" },
        { "empty(n / zero)", "reject" },
        { "s.length", "reject" },
        { "datetime:GetDate('2024-03-01')['ye' + 'ar']", "int 2024" },
        { "n.startsWith('7')", "reject: the long `7` has no method `startsWith`" },
        { "s.substring(1.5B)", "reject" },
        { "s.substring(1.0B)", "string ello" },
        { "s.split(',').isEmpty()", "boolean false" },
        { "'' + s.split('l')", "string [He, , o]" },
        { "arrays:asList([1, 2])", "list [1, 2]" },
        { "coalesce(null)", "null null" },
        { "3000000000.toInteger()", "reject" },
        { "this", "reject" },
        { "[this]", "reject" },
        { "ctx.width()", "reject" },
        { "dq:columns(ctx)", "reject" },
        { "'a'.bytes = 1", "reject" },
    };
    check_examples(examples, LR_COUNT(examples));
}

START_TEST(functions_and_loops)
{
    static const example examples[] = {
        { "var f = k -> { k * 2 }; f(n)", "long 14" },
        { "var f = (p, q) -> { q }; f(1)", "null null" },
        { "var k = 1; var f = function() { k }; k = 2; f()", "int 1" },
        { "var f = function(k) { k < 2 ? 1 : k * f(k - 1) }; f(5)", "int 120" },
        { "var f = function() { f() }; f()", "reject: more than 512 levels" },
        { "var f = function() { 1 }; f", "reject" },
        { "var k = 1; k()", "reject" },
        { "for (k : 1 .. 5) { if (k == 3) break; k }", "int 2" },
        { "for (var v : {'a' : 1, 'b' : 2}) v", "int 2" },
        { "while (true) { 1 }", "reject: more than 100000 steps" },
        { "while (true) { continue }", "reject: more than 100000 steps" },
        { "while (true) { s += s }", "reject: more than 100000 steps" },
        { "empty(1 .. 1000000)", "reject: more than 100000 steps" },
        { "var m = {'k' : 1}; var same = m; same.k += 1; m", "map {k=2}" },
        { "var m = {:}; m.self = m; 1", "reject: more than 512 levels" },
        { "var a = []; for (k : 1 .. 600) a = [a]; a", "reject: more than 512 levels" },
        { "var a = []; for (k : 1 .. 60) a = [a, a]; a", "reject: more than 100000 steps" },
    };
    check_examples(examples, LR_COUNT(examples));
}

START_TEST(columns_stay_as_they_are)
{
    static const example examples[] = {
        { "{'k' : [2, 1]}}\nset-column :b exp:{out.k[0] = 5; out.j = 1", "map {k=[2, 1]}" },
        { "{'k' : 1}}\nset-column :out exp:{out.k = 5; out", "map {k=5}" },
        { "[2, 1]}\nset-column :b exp:{var a = out; arrays:sort(a)", "array [2, 1]" },
        { "[2, 1]}\nset-column :b exp:{arrays:sort(this.getValue('out'))", "array [2, 1]" },
    };
    check_examples(examples, LR_COUNT(examples));
}

static lr_expression_error error_in(const char *source)
{
    lr_code code = { 0 };
    const lr_expression_compiler compiler = { cx, &code, &lr_stdlib, true };
    lr_expression_error error = { 0 };
    uint32_t block = 0;
    expect(lr_compile_expression(&compiler, lr_text_of(source), &block, &error) == LR_INVALID,
           "%.80s was not refused", source);
    return error;
}

START_TEST(errors_point_at_their_cause)
{
    static const struct {
        const char *source;
        const char *faulty_argument;
        const char *suggestion;
    } examples[] = {
        { "1 + (2 * [3)", "[", "" },
        { "a +", "+", "" },
        { "size > 1", "size", "this.getValue('size')" },
        { "ddl:parse(a)", "ddl:parse", "" },
        { "a <> 1", "<>", "!=" },
        { "a > 1 AND b", "AND", "&&" },
        { "a + 1 = 2", "=", "==" },
        { "coalesc(a)", "coalesc", "coalesce" },
        { "array:sort(a)", "array:sort", "arrays:sort" },
        { "c ? arrays:sotr(a) : b", "arrays:sotr", "arrays:sort" },
        { "false && asList(a)", "asList", "arrays:asList" },
    };
    for (size_t i = 0; i < LR_COUNT(examples); i++) {
        const lr_expression_error error = error_in(examples[i].source);
        expect_text(lr_text_slice(lr_text_of(examples[i].source), error.start, error.end),
                    examples[i].faulty_argument);
        ck_assert_str_eq(error.suggestion ? error.suggestion : "", examples[i].suggestion);
    }
}

static const char *around(const char *before, const char *middle, const char *after, size_t times)
{
    lr_buffer text = { .arena = &cx->lasting };
    for (size_t i = 0; i < times; i++)
        lr_buffer_string(&text, before);
    lr_buffer_string(&text, middle);
    for (size_t i = 0; i < times; i++)
        lr_buffer_string(&text, after);
    lr_buffer_put(&text, '\0');
    return text.data;
}

START_TEST(nesting_is_bounded_but_long_chains_are_not_nesting)
{
    ck_assert_str_eq(evaluate_expression(around("", "n", " + 1", 2000), true), "long 2007");
    ck_assert_str_eq(evaluate_expression(around("zero ? 1 : ", "2", "", 2000), true), "int 2");
    ck_assert_int_eq(error_in(around("(", "1", ")", 600)).kind, LR_EXPRESSION_TOO_LARGE);
    ck_assert_int_eq(error_in(around("!", "1", "", 200000)).kind, LR_EXPRESSION_TOO_LARGE);
    ck_assert_int_eq(error_in(around("", "a", ".b", 20000)).kind, LR_EXPRESSION_TOO_LARGE);
}

START_TEST(every_signature_parses)
{
    lr_registry_cursor cursor = { 0 };
    lr_signature signature;
    for (const lr_function *function; (function = lr_registry_next_function(&lr_stdlib, &cursor));)
        expect(lr_signature_parse(function, &signature), "%s(%s)", function->name,
               function->params);
}

SUITE(expression, literals, layout, operators, members, functions_and_loops,
      columns_stay_as_they_are, errors_point_at_their_cause,
      nesting_is_bounded_but_long_chains_are_not_nesting, every_signature_parses)
