/* Optimising changes no row, type, rejection, message or statistic: seeded recipes run on seeded
 * records with -O0 and with -O1. */
#include <inttypes.h>

#include "compiler/plan.h"
#include "runtime/engine/executor.h"
#include "runtime/formats/csv/fields.h"
#include "runtime/formats/encoder.h"
#include "runtime/formats/framer.h"
#include "runtime/json/spread.h"
#include "stdlib/registry.h"
#include "tests/unit/random_recipes.h"
#include "tests/unit/recipes.h"

enum { RECIPES = 5000, RECORDS = 40 };

/* ---- Running ---- */

static void note_outcome(const lr_outcome *outcome, lr_buffer *out)
{
    lr_buffer_text(out, lr_buffer_view(&outcome->chunks[0].bytes));
    for (uint32_t i = 0; i < outcome->rejections.count; i++) {
        const lr_error error = lr_outcome_error(outcome, i);
        lr_buffer_printf(out, "record %" PRIu64 ", line %u, code %d: %s\n", error.position,
                         error.line, (int)error.code, error.message);
    }
    lr_buffer_printf(out, "%" PRIu64 " emitted, %" PRIu64 " filtered\n", outcome->tally.emitted,
                     outcome->tally.filtered);
}

static void note_statistics(const lr_executor *executor, const lr_program *program, lr_buffer *out)
{
    lr_node_statistics totals[3] = { 0 };
    expect_ok(lr_executor_add_statistics(executor, &cx->arena, totals));
    const lr_program_statistics *recipe = &totals[1].parts[LR_PART_RECIPE];
    for (uint32_t i = 0; i < program->step_count; i++)
        lr_buffer_printf(out, "step %u filtered %" PRIu64 "\n", i, recipe->steps[i].filtered);
    for (uint32_t i = 0; i < recipe->columns.count; i++) {
        const lr_column_statistics *column = &recipe->columns.items[i];
        if (column->was_sought && !column->was_found)
            lr_buffer_printf(out, "line %u found no %.*s\n", column->line, LR_SHOW(column->name));
    }
}

/* All that a user could learn from a run. */
static const char *transcript(const lr_program *program, lr_input_format format, lr_text input,
                              const lr_encoder *encoder)
{
    lr_buffer out = lr_scratch(cx);
    lr_plan *plan = lr_plan_new();
    expect_ok(lr_plan_recipe(plan, program, &cx->fault));
    lr_executor *executor = lr_executor_new(plan, NULL, (lr_tracing){ 0 });
    const lr_task task = { &(lr_output){ encoder } };
    lr_framer *framer = NULL;
    expect_ok(lr_framer_new(&(lr_read_options){ format }, "input", &framer, &cx->fault));
    expect_ok(lr_framer_push(framer, &input));
    lr_framer_end(framer);
    lr_batch batch = { 0 };
    lr_outcome outcome = { 0 };
    while (lr_framer_next(framer, &batch, &cx->fault) == LR_OK) {
        if (batch.count > 0) {
            expect_ok(lr_executor_push(executor, &task, &batch, &outcome, &cx->fault));
            note_outcome(&outcome, &out);
        }
        lr_batch_clear(&batch);
    }
    note_statistics(executor, program, &out);
    lr_outcome_release(&outcome);
    lr_batch_release(&batch);
    lr_framer_free(framer);
    lr_executor_free(executor);
    lr_plan_free(plan);
    return lr_arena_copy(&cx->arena, lr_buffer_view(&out));
}

/* NULL if the recipe has an error. */
static lr_program *compiled_at(const char *recipe, int level)
{
    const lr_compile_options options = { &lr_stdlib, &(lr_environment){ 0 },
                                         .unoptimised = level == 0 };
    lr_diagnostics diagnostics = { 0 };
    lr_program *program = NULL;
    (void)lr_compile(&(lr_source_file){ "", lr_text_of(recipe) }, &options, &diagnostics, &program);
    lr_diagnostics_release(&diagnostics);
    return program;
}

static void expect_same(const char *recipe, lr_text input, const char *plain, const char *optimised)
{
    size_t at = 0;
    while (plain[at] && plain[at] == optimised[at])
        at++;
    if (plain[at] == optimised[at])
        return;
    while (at > 0 && plain[at - 1] != '\n')
        at--;
    ck_abort_msg("%s-O0: %.*s\n-O1: %.*s\non %.1500s", recipe, (int)strcspn(plain + at, "\n"),
                 plain + at, (int)strcspn(optimised + at, "\n"), optimised + at, input.data);
}

/* These show that the tests are not passing for lack of anything to check. */
static uint32_t compared_recipes;
static uint32_t recipes_with_shortcuts;

static void compare(const char *recipe, lr_input_format format, lr_text input,
                    const lr_encoder *encoder)
{
    lr_program *plain = compiled_at(recipe, 0);
    lr_program *optimised = compiled_at(recipe, 1);
    expect(!plain == !optimised, "only one level compiles %s", recipe);
    if (plain) {
        expect_same(recipe, input, transcript(plain, format, input, encoder),
                    transcript(optimised, format, input, encoder));
        compared_recipes++;
        recipes_with_shortcuts += optimised->shortcut.count > 0;
    }
    lr_program_free(plain);
    lr_program_free(optimised);
}

/* ---- Seeded recipes and records ---- */

/* The names differ in case, meet those that parsers derive, and become each other when rewritten.
 */
static const char *const keys[] = { "a", "A", "b", "c", "a_b", "x" };
static const char *const columns[] = { "a",   "A",   "b",   "c",   "x",     "a_a", "a_A", "a_b",
                                       "a_c", "a_x", "b_a", "a_1", "a_a_b", "a_2", "B",   "a_b_c" };

/* Lines that the optimiser can see through, in which `@` stands for a column. */
static const char *const lines[] = {
    "drop :@",
    "drop :@,:@,:@",
    "drop :@,:@,:@,:@,:@",
    "keep :@,:@,:@,:@",
    "rename :@ :@",
    "columns-replace 's/^a_//'",
    "columns-replace 's/A/x/'",
    "columns-replace 's/_.*//'",
    "change-column-case upper",
    "parse-as-json :a 1",
    "parse-as-json :@ 2",
    "parse-as-csv :a ','",
    "flatten :@",
    "trim :@",
    "uppercase :@",
    "find-and-replace :@,:@ 's/[^a-x]/-/g'",
    "fill-null-or-empty :@ 'none'",
    "set-column :@ exp:{@}",
    "copy :@ :@ true",
    "filter-row exp:{@ == null} true",
    "filter-row exp:{@ > 1} false",
    "filter-by-regex if-matched :@ '[a-z ]+'",
    "filter-empty-or-null :@",
    "send-to-error exp:{@ == '7'}",
};

static void add_lines(uint64_t *seed, uint32_t count, lr_buffer *recipe)
{
    for (; count > 0; count--) {
        for (const char *each = PICK(seed, lines); *each; each++)
            lr_buffer_text(recipe,
                           *each == '@' ? lr_text_of(PICK(seed, columns)) : (lr_text){ each, 1 });
        lr_buffer_put(recipe, '\n');
    }
}

/* One in three has lines of every other kind in it too. */
static const char *make_recipe(uint64_t *seed, const char *start)
{
    lr_buffer recipe = lr_scratch(cx);
    lr_buffer_string(&recipe, start);
    if (random_below(seed, 3) == 0)
        lr_buffer_string(&recipe, random_recipe(seed));
    add_lines(seed, 1 + random_below(seed, 6), &recipe);
    return lr_arena_copy(&cx->arena, lr_buffer_view(&recipe));
}

/* Records of one input draw on the same few keys, so that some keys have no rival in it. */
static void add_object(uint64_t *seed, uint64_t allowed_keys, uint32_t depth, lr_buffer *out)
{
    const char *separator = "";
    lr_buffer_put(out, '{');
    const size_t first = random_below(seed, 4) == 0 ? random_below(seed, LR_COUNT(keys)) : 0;
    for (size_t i = 0; i <= LR_COUNT(keys); i++) {
        const size_t key = (first + i) % LR_COUNT(keys);
        const bool is_taken = random_below(seed, i < LR_COUNT(keys) ? 4 : 40) != 0;
        if (!(allowed_keys >> key & 1) || is_taken != (i < LR_COUNT(keys)))
            continue;
        lr_buffer_printf(out, "%s\"%s\":", separator, keys[key]);
        separator = ",";
        if (depth > 0 && (key == 0) != (random_below(seed, 4) == 0))
            add_object(seed, allowed_keys >> 8, depth - 1, out);
        else
            lr_buffer_string(out, random_json(seed));
    }
    lr_buffer_put(out, '}');
}

static void add_json_records(uint64_t *seed, lr_buffer *out)
{
    const uint64_t allowed_keys = random_bits(seed) | 1;
    for (uint32_t record = 0; record < RECORDS; record++) {
        add_object(seed, allowed_keys, 2, out);
        lr_buffer_put(out, '\n');
    }
}

static void add_csv_records(uint64_t *seed, lr_buffer *out)
{
    static const char *const fields[] = {
        "", "1", "7", " b ", "\"x,y\"", "\"q\"\"\"", "\"\"", "{}"
    };
    const uint32_t width = 2 + random_below(seed, 6);
    for (uint32_t i = 0; i < width; i++)
        lr_buffer_printf(out, "%s%c", PICK(seed, columns), i + 1 < width ? ',' : '\n');
    for (uint32_t record = 0; record < RECORDS; record++) {
        const uint32_t count = random_below(seed, 8) > 0 ? width : 1 + random_below(seed, 8);
        for (uint32_t i = 0; i < count; i++)
            lr_buffer_printf(out, "%s%c", PICK(seed, fields), i + 1 < count ? ',' : '\n');
    }
}

static const struct {
    const char *start;
    lr_input_format format;
    void (*add_records)(uint64_t *seed, lr_buffer *out);
} inputs[] = {
    { "", LR_FROM_JSONL, add_json_records },
    { "parse-as-json :a 1\n", LR_FROM_JSONL, add_json_records },
    { "rename :body :a\nparse-as-json :a 1\n", LR_FROM_LINES, add_json_records },
    { "rename :body :a\nparse-as-json :a\n", LR_FROM_LINES, add_json_records },
    { "", LR_FROM_CSV, add_csv_records },
    { "rename :body :a\nparse-as-csv :a ','\n", LR_FROM_LINES, add_csv_records },
    { "rename :body :a\nparse-as-csv :a ',' true\n", LR_FROM_LINES, add_csv_records },
};

START_TEST(both_levels_give_the_same_results)
{
    uint64_t seed = 16;
    for (uint32_t i = 0; i < RECIPES; i++) {
        lr_context_next_record(cx);
        const size_t kind = i % LR_COUNT(inputs);
        lr_buffer input = lr_scratch(cx);
        inputs[kind].add_records(&seed, &input);
        compare(make_recipe(&seed, inputs[kind].start), inputs[kind].format,
                (lr_text){ lr_arena_copy(&cx->arena, lr_buffer_view(&input)), input.length },
                i % 2 ? &lr_typed_encoder : &lr_jsonl_encoder);
    }
    ck_assert_uint_gt(compared_recipes, RECIPES / 2);
    ck_assert_uint_gt(recipes_with_shortcuts, RECIPES / 50);
}
END_TEST

/* In each, the last record has a column that has been dead so far, and then its rival. */
START_TEST(a_column_stays_if_leaving_it_out_would_change_another)
{
    static const char *const cases[][2] = {
        { "drop :a\n", "{\"a\":1}\n{\"a\":2}\n{\"a\":3,\"A\":\"\\/\"}\n" },
        { "drop :a\n", "{\"a\":1}\n{\"a\":2}\n{\"a\":3,\"a\":4}\n" },
        { "columns-replace 's/_.*//'\ndrop :a\n", "{\"a\":1}\n{\"a\":2}\n{\"a\":3,\"a_b\":4}\n" },
        { "trim :b\ncolumns-replace 's/b/a/'\ndrop :a\n",
          "{\"a\":1}\n{\"a\":2}\n{\"a\":3,\"b\":4}\n" },
        { "parse-as-json :a 1\ndrop :a_b\n",
          "{\"a\":{\"b\":1}}\n{\"a\":{\"b\":2}}\n{\"a_b\":3,\"a\":{\"b\":4}}\n" },
        { "parse-as-json :a 1\ncolumns-replace 's/B/x/'\nkeep :a_x\n",
          "{\"a\":{\"b\":{}}}\n{\"a\":{\"b\":{}}}\n{\"a\":{\"B\":1,\"b\":{}}}\n" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++)
        compare(cases[i][0], LR_FROM_JSONL, lr_text_of(cases[i][1]), &lr_jsonl_encoder);
    ck_assert_uint_eq(compared_recipes, LR_COUNT(cases));
}
END_TEST

/* ---- What is left out ---- */

static const char *names_of(const lr_row *row)
{
    lr_buffer names = lr_scratch(cx);
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++)
        lr_buffer_printf(&names, "%s%s", slot > 0 ? " " : "", lr_row_name(row, slot).data);
    return lr_arena_copy(&cx->arena, lr_buffer_view(&names));
}

/* The columns that a reader gives the program for the second of two like records. */
static void expect_read(const char *recipe, int level, const char *wanted)
{
    const lr_text object = LR_TEXT("{\"a\":\"1\",\"b\":\"2\",\"c\":\"3\"}");
    lr_program *program = compiled_at(recipe, level);
    lr_machine *machine = lr_machine_new(program, cx, (lr_tracing){ 0 });
    lr_json_spreader spreader = { lr_machine_input_pruner(machine) };
    lr_row row;
    expect_ok(lr_json_read_row_with(cx, &spreader, object, &row));
    (void)lr_machine_run(machine, &(lr_rows){ &row, 1 });
    expect_ok(lr_json_read_row_with(cx, &spreader, object, &row));
    ck_assert_str_eq(names_of(&row), wanted);

    lr_regular_record record;
    ck_assert(lr_csv_find_regular(cx, LR_TEXT("1,2,3"), LR_TEXT(","), &record));
    expect_ok(lr_json_read_row(cx, object, &row));
    const lr_shape *header = row.shape;
    row = lr_row_empty(cx);
    expect_ok(lr_csv_append_regular(cx, &record, header, spreader.pruner, &row));
    ck_assert_str_eq(names_of(&row), wanted);
    lr_machine_free(machine);
    lr_program_free(program);
}

START_TEST(readers_leave_out_dead_columns_alone)
{
    expect_read("keep :b", 1, "b");
    expect_read("keep :b", 0, "a b c");
    expect_read("drop :A,:c", 1, "b");
    expect_read("set-type :a int\ndrop :a,:c", 1, "a b");
    expect_read("set-column :x exp:{c}\nkeep :x", 1, "c");
    expect_read("change-column-case upper\nkeep :B", 1, "b");
    expect_read("write-as-json-map :x\nkeep :x", 1, "a b c");
    expect_read("set-column :x exp:{this.width()}\nkeep :x", 1, "a b c");
    expect_read("set-headers :c\ndrop :c", 1, "a b c");
}
END_TEST

/* The lines of the steps, in the order in which the optimised program runs them. */
static void expect_order(const char *recipe, const char *wanted)
{
    lr_program *program = compiled_at(recipe, 1);
    const lr_block *block = lr_program_best_block(program);
    lr_buffer order = lr_scratch(cx);
    for (const lr_instruction *each = block->instructions; each->op != LR_OP_EMIT; each++)
        lr_buffer_printf(&order, "%u", program->steps[each->a].line);
    expect_text(lr_buffer_view(&order), wanted);
    lr_program_free(program);
}

START_TEST(only_steps_that_cannot_reject_are_bypassed)
{
    expect_order("trim :a\nlowercase :a\ndrop :a", "3");
    expect_order("trim :a\ntrim :b\nkeep :b", "23");
    expect_order("set-type :a int\ndrop :a", "12");
    expect_order("trim :a\nset-type :a int\ndrop :a", "123");
    expect_order("trim :a\ntrim :b\ntrim :c\nfilter-row exp:{a == 'x'} true", "1423");
    expect_order("trim :a\nset-type :b int\ntrim :c\nfilter-row exp:{d == 'x'} true", "1243");
    expect_order("trim :a\nfilter-row exp:{this.width() > 1} true", "12");
    expect_order("trim :a\nset-variable v exp:{1}\nfilter-row exp:{v > 1} true", "123");
}
END_TEST

SUITE(optimiser, both_levels_give_the_same_results,
      a_column_stays_if_leaving_it_out_would_change_another, readers_leave_out_dead_columns_alone,
      only_steps_that_cannot_reject_are_bypassed)
