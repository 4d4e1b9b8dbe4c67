/* What must hold for any expression, tried on random ones. */
#include "stdlib/registry.h"
#include "tests/unit/expression_support.h"

enum { DEPTH = 3, STEPS = 5000 };

static const char *const leaves[] = {
    "0",     "1",    "7",      "-3",    "2147483647", "9223372036854775807",
    "2L",    "2.5",  "0.0",    "NaN",   "1.5f",       "2.50B",
    "5H",    "''",   "'10'",   "'1.5'", "'false'",    "'Hello'",
    "'H.*'", "true", "false",  "null",  "n",          "zero",
    "x",     "s",    "digits", "yes",   "nil",        "big",
    "doc.n", "tags", "a.b",    "v",     "this",
};

static const char *const operators[] = {
    "+",  "-", "*",  "/",  "%",  "&",  "|",  "^",  "==", "!=", "<",
    "<=", ">", ">=", "=~", "!~", "=^", "!$", "&&", "||", "?:", "..",
};

/* `@` stands for an expression and `O` for an operator. */
static const char *const forms[] = {
    "(@ O @)",
    "(@ O @)",
    "(@ O @)",
    "(@ O @)",
    "(@ ? @ : @)",
    "(- @)",
    "(!@)",
    "(~@)",
    "empty(@)",
    "size(@)",
    "[@, @]",
    "[@, @][@]",
    "(@ =~ [@, @])",
    "(@ !~ {@ : @})",
    "({@ : @, @ : @}[@])",
    "coalesce(@, @)",
    "NullToZero(@)",
    "arrays:asList(@)",
    "string:left(@, @)",
    "(@).toString()",
    "(@).equals(@)",
    "(@).toDouble()",
    "(@).split(@)",
    "(v = @)",
    "new('java.math.BigDecimal', @)",
};

static const char *const programs[] = {
    "@",
    "@",
    "var v = @; if (@) { @ } else { return @ }",
    "for (v : [@, @]) { if (@) continue; @ }",
    "var k = 0; while (k < 3) { k += 1; if (@) break; @ }",
    "var m = {'k' : @}; m.k += @; m[@] = @; m",
    "var f = function(v) { @ }; f(@) + f(@)",
};

static void write_random(uint64_t *seed, const char *form, uint32_t depth, lr_buffer *out)
{
    for (; *form != '\0'; form++) {
        if (*form == 'O')
            lr_buffer_string(out, PICK(seed, operators));
        else if (*form != '@')
            lr_buffer_put(out, *form);
        else if (depth == 0 || random_below(seed, 3) == 0)
            lr_buffer_string(out, PICK(seed, leaves));
        else
            write_random(seed, PICK(seed, forms), depth - 1, out);
    }
}

static const char *random_expression(uint64_t *seed)
{
    lr_buffer text = { .arena = &cx->lasting };
    const char *form = PICK(seed, programs);
    write_random(seed, form, 1 + random_below(seed, DEPTH), &text);
    lr_buffer_put(&text, '\0');
    return text.data;
}

static lr_status reread(lr_program *program, const lr_buffer *bytes)
{
    LR_TRY(lr_code_read(program->cx, lr_buffer_view(bytes), &program->code));
    return lr_code_link(program, &lr_stdlib);
}

START_TEST(optimising_and_storing_change_nothing)
{
    enum { TRIES = 4000 };
    uint64_t seed = 1;
    uint32_t values = 0;
    cx->limits.steps = STEPS;
    for (uint32_t i = 0; i < TRIES; i++) {
        const char *expression = random_expression(&seed);
        const char *plain = evaluate_expression(expression, false);
        lr_program *program = compile_expression(expression, true);
        expect(program, "%s was refused", expression);
        const char *optimised = outcome_of(program);
        expect(strcmp(plain, optimised) == 0, "%s gave %s, then %s", expression, plain, optimised);
        lr_buffer bytes = { .arena = &cx->lasting };
        expect_ok(lr_code_write(program->cx, &program->code, &bytes));
        expect_ok(reread(program, &bytes));
        expect(strcmp(plain, outcome_of(program)) == 0, "%s changed in a file", expression);
        values += !lr_text_starts_with(lr_text_of(plain), LR_TEXT("reject"));
        lr_program_free(program);
    }
    ck_assert_uint_gt(values, TRIES / 4);
}

/* Small numbers are the likeliest to be valid opcodes and operands. */
START_TEST(damaged_code_is_refused_or_runs_safely)
{
    enum { PROGRAMS = 300, DAMAGES = 60 };
    uint64_t seed = 2;
    uint32_t refused = 0;
    cx->limits.steps = STEPS;
    for (uint32_t i = 0; i < PROGRAMS; i++) {
        lr_program *program = compile_expression(random_expression(&seed), i % 2 == 0);
        lr_buffer bytes = { .arena = &cx->lasting };
        expect_ok(lr_code_write(program->cx, &program->code, &bytes));
        for (uint32_t damage = 0; damage < DAMAGES; damage++) {
            const uint32_t word = 1 + random_below(&seed, (uint32_t)bytes.length / 4);
            char *place = &bytes.data[bytes.length - 4 * (size_t)word];
            const char original = *place;
            *place = (char)random_below(&seed, damage % 2 == 0 ? LR_OPCODE_COUNT + 1 : 8);
            const lr_status status = reread(program, &bytes);
            expect(status == LR_OK || status == LR_INVALID, "reading gave status %d", status);
            refused += status == LR_INVALID;
            if (status == LR_OK) {
                lr_buffer listing = lr_scratch(cx);
                expect_ok(lr_disassemble_block(program, 1, 0, &listing));
                expect(outcome_of(program), "out of memory");
            }
            *place = original;
        }
        lr_program_free(program);
    }
    ck_assert_uint_gt(refused, PROGRAMS * DAMAGES / 4);
    ck_assert_uint_lt(refused, PROGRAMS * DAMAGES * 9 / 10);
}

SUITE(expression_property, optimising_and_storing_change_nothing,
      damaged_code_is_refused_or_runs_safely)
