#include "api/lariat.h"
#include "compiler/compile.h"
#include "stdlib/registry.h"
#include "tests/unit/support.h"

#include <inttypes.h>
#include <pthread.h>

#define AGES "parse-as-csv :body ',' true\ndrop :body\nset-type :age int"

/* A runner, and a line for everything that it has delivered. */
typedef struct client {
    lariat_runner *runner;
    lr_buffer seen;
    bool asks_to_stop;
} client;

static bool note_rows(void *user, const lariat_rows *rows)
{
    client *self = user;
    for (size_t i = 0, start = 0; i < rows->count; start = rows->ends[i++])
        lr_buffer_printf(&self->seen, "%" PRIu64 " %.*s", rows->records[i],
                         (int)(rows->ends[i] - start), rows->bytes + start);
    return !self->asks_to_stop && rows->ends[rows->count - 1] == rows->size;
}

static bool note_rejection(void *user, const lariat_rejection *rejection)
{
    client *self = user;
    lr_buffer_printf(&self->seen, "%" PRIu64 " rejected at %" PRIu32 ": %.*s\n", rejection->record,
                     rejection->line, (int)rejection->input_size, rejection->input);
    return lr_text_starts_with((lr_text){ rejection->json, rejection->json_size },
                               LR_TEXT("{\"record\":"));
}

static void free_program(void *program)
{
    lariat_program_free(program);
}

static void free_client(void *object)
{
    client *self = object;
    lariat_runner_free(self->runner);
    lr_buffer_release(&self->seen);
}

static lariat_program *new_program(void)
{
    lariat_program *program = lariat_program_new();
    expect_ok(lr_arena_defer(&cx->arena, free_program, program));
    return program;
}

static lariat_status load(lariat_program *program, const char *recipe)
{
    return lariat_program_load(program, "test.recipe", recipe, strlen(recipe));
}

static lariat_program *loaded(const char *recipe)
{
    lariat_program *program = new_program();
    expect(load(program, recipe) == LARIAT_OK, "%s", lariat_program_message(program));
    return program;
}

static client *client_of_stretch(const lariat_program *program, size_t stretch)
{
    client *self = LR_NEW(&cx->arena, client);
    ck_assert_int_eq(
        lariat_runner_new_stretch(program, stretch, note_rows, note_rejection, self, &self->runner),
        LARIAT_OK);
    expect_ok(lr_arena_defer(&cx->arena, free_client, self));
    return self;
}

static client *client_of(const lariat_program *program)
{
    client *self = LR_NEW(&cx->arena, client);
    ck_assert_int_eq(lariat_runner_new(program, note_rows, note_rejection, self, &self->runner),
                     LARIAT_OK);
    expect_ok(lr_arena_defer(&cx->arena, free_client, self));
    return self;
}

static lariat_status push_file(client *self, const char *text, size_t piece)
{
    for (size_t left = strlen(text), size = 0; left > 0; left -= size, text += size) {
        size = left < piece ? left : piece;
        (void)lariat_runner_push_bytes(self->runner, text, size);
    }
    return lariat_runner_end(self->runner);
}

static lariat_status push_record(client *self, const char *record)
{
    return lariat_runner_push_records(self->runner, &record, &(size_t){ strlen(record) }, 1);
}

static void expect_seen(client *self, const char *wanted)
{
    expect_text(lr_buffer_view(&self->seen), wanted);
    lr_buffer_clear(&self->seen);
}

static void expect_mention(const char *message, const char *wanted)
{
    expect(strstr(message, wanted), "`%s` is not in: %s", wanted, message);
}

START_TEST(bytes_may_be_cut_anywhere)
{
    const char *file = "\xEF\xBB\xBFname,age\r\n\"A\nda\",36\r\n\r\nGrace,85";
    client *self = client_of(loaded(AGES));
    for (size_t piece = 1; piece <= strlen(file); piece++) {
        ck_assert_int_eq(push_file(self, file, piece), LARIAT_OK);
        expect_seen(self,
                    "2 {\"name\":\"A\\nda\",\"age\":36}\n4 {\"name\":\"Grace\",\"age\":85}\n");
    }
}

START_TEST(each_input_has_its_own_header_and_every_record_is_counted)
{
    lariat_program *program = loaded(AGES);
    ck_assert(lariat_program_reads_header(program));
    client *self = client_of(program);
    ck_assert_int_eq(push_file(self, "name,age\nAda,old\n", SIZE_MAX), LARIAT_OK);
    ck_assert_int_eq(push_record(self, "age,city"), LARIAT_OK);
    ck_assert_int_eq(push_record(self, "7,Oslo"), LARIAT_OK);
    expect_seen(self, "2 rejected at 3: Ada,old\n2 {\"age\":7,\"city\":\"Oslo\"}\n");
    const lariat_counts wanted = {
        .read = 4, .emitted = 1, .filtered = 2, .rejected = 1, .rows = 1
    };
    ck_assert_mem_eq(lariat_runner_counts(self->runner), &wanted, sizeof wanted);
}

START_TEST(a_bad_recipe_gives_diagnostics_and_may_be_put_right)
{
    lariat_program *program = new_program();
    ck_assert_int_eq(load(program, "drop :a\n  upercase :b"), LARIAT_BAD_PROGRAM);
    const lariat_diagnostic *first = lariat_program_diagnostic(program, 0);
    ck_assert_str_eq(first->code, "L0002");
    ck_assert(first->is_error && first->line == 2 && first->column == 3);
    ck_assert_ptr_null(lariat_program_diagnostic(program, 1));
    expect_mention(lariat_program_message(program), "test.recipe:2:3");
    lariat_runner *runner = NULL;
    ck_assert_int_eq(lariat_runner_new(program, note_rows, note_rejection, NULL, &runner),
                     LARIAT_BAD_USAGE);

    ck_assert_int_eq(load(program, "uppercase :b"), LARIAT_OK);
    ck_assert_str_eq(lariat_program_message(program), "");
    ck_assert_ptr_null(lariat_program_diagnostic(program, 0));
    ck_assert(!lariat_program_reads_header(program));
    ck_assert_int_eq(load(program, "drop :a"), LARIAT_BAD_USAGE);
}

START_TEST(a_program_takes_macros_limits_and_a_schema)
{
    lariat_program *program = new_program();
    const char *const bad[][2] = { { "define", "x" }, { "max-depth", "0" }, { "colour", "1" } };
    for (size_t i = 0; i < LR_COUNT(bad); i++) {
        ck_assert_int_eq(lariat_program_set(program, bad[i][0], bad[i][1]), LARIAT_BAD_USAGE);
        expect_mention(lariat_program_message(program), bad[i][0]);
    }
    const char *const good[][2] = { { "define", "old=a" },
                                    { "define", "new=b" },
                                    { "max-record-bytes", "16" },
                                    { "schema", "[{\"name\":\"b\",\"type\":\"STRING\"}]" } };
    for (size_t i = 0; i < LR_COUNT(good); i++)
        ck_assert_int_eq(lariat_program_set(program, good[i][0], good[i][1]), LARIAT_OK);
    ck_assert_int_eq(load(program, "rename :${old} :${new}"), LARIAT_OK);
    client *self = client_of(program);
    ck_assert_int_eq(push_record(self, "{\"a\":1,\"c\":2}"), LARIAT_OK);
    ck_assert_int_eq(push_record(self, "{\"a\":\"far too long\"}"), LARIAT_OK);
    expect_seen(self, "1 {\"b\":\"1\"}\n2 rejected at 0: {\"a\":\"far too long\"}\n");
}

START_TEST(a_program_file_loads_unless_it_is_damaged)
{
    const lr_source_file source = { "test.recipe", LR_TEXT("uppercase :a") };
    const lr_compile_options options = { &lr_stdlib, &(lr_environment){ 0 } };
    lr_diagnostics diagnostics = { 0 };
    lr_program *code = NULL;
    lr_buffer file = { .arena = &cx->arena };
    expect_ok(lr_compile(&source, &options, &diagnostics, &code));
    expect_ok(lr_program_write(code, &file));
    lr_program_free(code);
    lr_diagnostics_release(&diagnostics);

    lariat_program *program = new_program();
    ck_assert_int_eq(lariat_program_load(program, "a.lbc", file.data, file.length - 1),
                     LARIAT_BAD_PROGRAM);
    ck_assert_str_ne(lariat_program_message(program), "");
    ck_assert_int_eq(lariat_program_load(program, "a.lbc", file.data, file.length), LARIAT_OK);
    client *self = client_of(program);
    ck_assert_int_eq(push_record(self, "{\"a\":\"x\"}"), LARIAT_OK);
    expect_seen(self, "1 {\"a\":\"X\"}\n");
}

START_TEST(a_runner_takes_options_between_inputs)
{
    client *self = client_of(loaded("uppercase :a"));
    const char *const options[][2] = {
        { "source", "x.csv" },
        { "delimiter", ";" },
        { "skip-lines", "1" },
        { "to", "typed" },
        { "encoding", "latin1" },
        { "table-schema", "[{\"name\":\"a\",\"type\":\"STRING\"},"
                          "{\"name\":\"n\",\"type\":\"INTEGER\"}]" },
    };
    for (size_t i = 0; i < LR_COUNT(options); i++)
        ck_assert_int_eq(lariat_runner_set(self->runner, options[i][0], options[i][1]), LARIAT_OK);
    ck_assert_int_eq(lariat_runner_set(self->runner, "from", "orc"), LARIAT_BAD_USAGE);
    ck_assert_int_eq(push_file(self, "title\na;n\n\xE9;1\nb;1.5\n", SIZE_MAX), LARIAT_OK);
    expect_seen(self, "3 [[\"a\",\"string\",\"É\"],[\"n\",\"long\",1]]\n4 rejected at 0: b;1.5\n");

    ck_assert_int_eq(lariat_runner_push_bytes(self->runner, "t", 1), LARIAT_OK);
    ck_assert_int_eq(lariat_runner_set(self->runner, "to", "jsonl"), LARIAT_BAD_USAGE);
    ck_assert_int_eq(push_record(self, "{}"), LARIAT_BAD_USAGE);
}

START_TEST(a_failure_lasts_until_the_end_of_its_input)
{
    client *self = client_of(loaded("drop :b"));
    ck_assert_int_eq(push_file(self, "\xFF\xFE{}\n{\"a\":1}\n", 2), LARIAT_BAD_INPUT);
    expect_mention(lariat_runner_message(self->runner), "UTF-16");
    self->asks_to_stop = true;
    ck_assert_int_eq(push_record(self, "{\"a\":2}"), LARIAT_STOPPED);
    self->asks_to_stop = false;
    ck_assert_int_eq(push_record(self, "{\"a\":3}"), LARIAT_STOPPED);
    ck_assert_int_eq(lariat_runner_end(self->runner), LARIAT_STOPPED);
    ck_assert_int_eq(push_record(self, "{\"a\":4}"), LARIAT_OK);
    expect_seen(self, "1 {\"a\":2}\n1 {\"a\":4}\n");
}

static const char *with_double_quotes(char *json)
{
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

START_TEST(a_stage_that_would_fail_its_pipeline_only_rejects_the_record)
{
    char export[] = "{'config':{'stages':["
                    "{'name':'in','plugin':{'name':'File','type':'batchsource','properties':{}}},"
                    "{'name':'w','plugin':{'name':'Wrangler','type':'transform',"
                    "'properties':{'directives':'set-type :body int','on-error':'fail-pipeline'}}},"
                    "{'name':'a','plugin':{'name':'File','type':'batchsink','properties':{}}}],"
                    "'connections':[{'from':'in','to':'w'},{'from':'w','to':'a'}]}}";
    client *self = client_of(loaded(with_double_quotes(export)));
    ck_assert_int_eq(push_file(self, "1\nx\n3\n", 100), LARIAT_OK);
    expect_seen(self, "1 {\"offset\":0,\"body\":1}\n3 {\"offset\":4,\"body\":3}\n"
                      "2 rejected at 1: x\n");
}

START_TEST(an_export_with_two_sinks_needs_a_stage)
{
    char export[] =
        "{'config':{'stages':["
        "{'name':'in','plugin':{'name':'File','type':'batchsource','properties':{'format':'text'}}}"
        ","
        "{'name':'w','plugin':{'name':'Wrangler','type':'transform',"
        "'properties':{'directives':'uppercase :body'}}},"
        "{'name':'a','plugin':{'name':'File','type':'batchsink','properties':{}}},"
        "{'name':'b','plugin':{'name':'File','type':'batchsink','properties':{}}}],"
        "'connections':[{'from':'in','to':'w'},{'from':'w','to':'a'},{'from':'w','to':'b'}]}}";
    lariat_program *program = new_program();
    ck_assert_int_eq(load(program, with_double_quotes(export)), LARIAT_BAD_USAGE);
    expect_mention(lariat_program_message(program), "set `stage`");
    ck_assert_int_eq(lariat_program_set(program, "stage", "w"), LARIAT_OK);
    ck_assert_int_eq(load(program, export), LARIAT_OK);
    ck_assert(!lariat_program_reads_header(program));
    client *self = client_of(program);
    ck_assert_int_eq(lariat_runner_set(self->runner, "from", "lines"), LARIAT_OK);
    ck_assert_int_eq(push_record(self, "x"), LARIAT_OK);
    expect_seen(self, "1 {\"body\":\"X\"}\n");
}

enum { THREADS = 4, MANY = 10000 };

static void *push_many(void *user)
{
    client *self = user;
    const char *records[MANY];
    size_t sizes[MANY];
    for (size_t i = 0; i < MANY; i++) {
        records[i] = i == 0 ? "name,age" : "Ada,36";
        sizes[i] = strlen(records[i]);
    }
    (void)lariat_runner_push_records(self->runner, records, sizes, MANY);
    return NULL;
}

START_TEST(threads_share_a_program)
{
    const lariat_program *program = loaded(AGES "\nfind-and-replace :name s/d/v/g");
    client *clients[THREADS];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        clients[i] = client_of(program);
        ck_assert_int_eq(pthread_create(&threads[i], NULL, push_many, clients[i]), 0);
    }
    lr_buffer wanted = { .arena = &cx->arena };
    for (size_t i = 2; i <= MANY; i++)
        lr_buffer_printf(&wanted, "%zu {\"name\":\"Ava\",\"age\":36}\n", i);
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ck_assert_int_eq(lariat_runner_end(clients[i]->runner), LARIAT_OK);
        ck_assert(lr_text_equal(lr_buffer_view(&clients[i]->seen), lr_buffer_view(&wanted)));
    }
}

static void *stop_runner(void *runner)
{
    lariat_runner_stop(runner);
    return NULL;
}

START_TEST(another_thread_stops_a_slow_input_and_the_next_one_runs)
{
    client *self = client_of(loaded("set-column :v exp:{while (slow) { } }\nkeep :slow"));
    static const char slow[] = "{\"slow\":true}";
    const char *records[MANY];
    size_t sizes[MANY];
    for (size_t i = 0; i < MANY; i++) {
        records[i] = slow;
        sizes[i] = strlen(slow);
    }
    pthread_t stopper;
    ck_assert_int_eq(pthread_create(&stopper, NULL, stop_runner, self->runner), 0);
    ck_assert_int_eq(lariat_runner_push_records(self->runner, records, sizes, MANY),
                     LARIAT_STOPPED);
    ck_assert_int_eq(pthread_join(stopper, NULL), 0);
    ck_assert_int_eq(lariat_runner_end(self->runner), LARIAT_STOPPED);
    ck_assert_uint_lt(lariat_runner_counts(self->runner)->read, MANY);
    lr_buffer_clear(&self->seen);
    ck_assert_int_eq(push_record(self, "{\"slow\":false}"), LARIAT_OK);
    expect_seen(self, "1 {\"slow\":false}\n");
}

START_TEST(an_operator_gives_its_rows_at_the_end_of_each_input)
{
    lariat_program *program =
        loaded("deduplicate :id\ngroup-by :k 'n:Count(*)'\nsend-to-error exp:{n > 1}");
    ck_assert(lariat_program_has_operators(program));
    ck_assert_ptr_null(lariat_program_stretches(program));
    client *self = client_of(program);
    const char *const records[] = { "{\"id\":1,\"k\":\"b\"}", "{\"id\":1}",
                                    "{\"id\":2,\"k\":\"b\"}", "{\"id\":3,\"k\":\"a\"}" };
    for (int input = 0; input < 2; input++) {
        for (size_t i = 0; i < LR_COUNT(records); i++)
            ck_assert_int_eq(push_record(self, records[i]), LARIAT_OK);
        expect_seen(self, "");
        ck_assert_int_eq(lariat_runner_end(self->runner), LARIAT_OK);
        expect_seen(self, "0 {\"k\":\"a\",\"n\":1}\n0 rejected at 3: {\"k\":\"b\",\"n\":2}\n");
    }
    const lariat_counts wanted = {
        .read = 8, .emitted = 6, .filtered = 2, .rows = 2, .rejected_rows = 2
    };
    ck_assert_mem_eq(lariat_runner_counts(self->runner), &wanted, sizeof wanted);
}

START_TEST(a_group_without_keys_gives_a_row_for_an_input_without_pushes)
{
    client *self = client_of(loaded("group-by 'n:Count(*)'"));
    ck_assert_int_eq(lariat_runner_end(self->runner), LARIAT_OK);
    expect_seen(self, "0 {\"n\":0}\n");
}

START_TEST(a_host_may_run_the_operators_between_stretches)
{
    lariat_program *program = new_program();
    ck_assert_int_eq(lariat_program_set(program, "stretches", "true"), LARIAT_OK);
    ck_assert_int_eq(load(program, "set-type :x decimal\ngroup-by 'sum:Sum(x)'\nrename :sum :all"),
                     LARIAT_OK);
    expect_mention(lariat_program_stretches(program), "\"reductions\":[\"sum\"]");
    expect_mention(lariat_program_stretches(program), "[{\"stretch\":1,\"input\":0}]");

    client *before = client_of_stretch(program, 0);
    ck_assert_int_eq(push_record(before, "{\"x\":\"-2.50\"}"), LARIAT_OK);
    lr_buffer_put(&before->seen, '\0');
    expect_mention(before->seen.data, "\"fraction_0\":-500000000000000000,\"scale_0\":2,"
                                      "\"count_0\":1,\"whole_0\":-2,\"types_0\":256}");

    client *after = client_of_stretch(program, 1);
    ck_assert_int_eq(push_record(after, "{\"totals_0\":{\"count\":3,\"types\":256,\"scale\":2,"
                                        "\"whole\":-20000000000000000000,"
                                        "\"fraction\":-1500000000000000000}}"),
                     LARIAT_OK);
    expect_seen(after, "1 {\"all\":-20000000000000000001.50}\n");
    ck_assert_int_eq(push_record(after, "{}"), LARIAT_BAD_USAGE);
    expect_mention(lariat_runner_message(after->runner), "not a result of `group-by`");

    lariat_runner *none = NULL;
    ck_assert_int_eq(lariat_runner_new_stretch(program, 2, note_rows, note_rejection, NULL, &none),
                     LARIAT_BAD_USAGE);
}

/* The text of a member of the one row that a client has seen. */
static const char *member_seen(client *self, const char *name)
{
    const lr_text seen = lr_buffer_view(&self->seen);
    const lr_json *row = NULL;
    expect_ok(
        lr_json_parse(cx, lr_text_slice(seen, strlen("1 "), seen.length), LR_JSON_STRICT, &row));
    return lr_arena_copy(&cx->arena, lr_json_chars(lr_json_get(row, lr_text_of(name))));
}

START_TEST(a_host_may_give_the_table_of_a_join_as_a_source)
{
    lariat_program *program = new_program();
    ck_assert_int_eq(lariat_program_set(program, "stretches", "true"), LARIAT_OK);
    ck_assert_int_eq(load(program, "join 'shops' :shop :id inner"), LARIAT_OK);
    client *rows = client_of_stretch(program, 0);
    client *table = client_of_stretch(program, 1);
    ck_assert_int_eq(push_record(rows, "{\"shop\":2,\"a\":0}"), LARIAT_OK);
    ck_assert_int_eq(push_record(table, "{\"a\":1,\"id\":2.0}"), LARIAT_OK);
    ck_assert_str_eq(member_seen(rows, "key"), member_seen(table, "key"));

    client *after = client_of_stretch(program, 2);
    const char *left = lr_arena_printf(
        &cx->arena, "{\"left\":\"%s\",\"kinds\":[8],\"names\":", member_seen(rows, "row"));
    const char *unmatched = lr_arena_printf(&cx->arena, "%s[\"b\",\"id\",\"a\"]}", left);
    const char *matched = lr_arena_printf(&cx->arena, "%s[\"b\",\"id\",\"a\"],\"right\":\"%s\"}",
                                          left, member_seen(table, "row"));
    ck_assert_int_eq(push_record(after, unmatched), LARIAT_OK);
    ck_assert_int_eq(push_record(after, matched), LARIAT_OK);
    expect_seen(after, "2 {\"shop\":2,\"a\":0,\"b\":null,\"shops_a\":1}\n");
    ck_assert_int_eq(push_record(after, lr_arena_printf(&cx->arena, "%s[\"b\"]}", left)),
                     LARIAT_BAD_INPUT);
    expect_mention(lariat_runner_message(after->runner), "`shops` has no column `id`");
}

SUITE(library, a_host_may_give_the_table_of_a_join_as_a_source,
      an_operator_gives_its_rows_at_the_end_of_each_input,
      a_group_without_keys_gives_a_row_for_an_input_without_pushes,
      a_host_may_run_the_operators_between_stretches, bytes_may_be_cut_anywhere,
      each_input_has_its_own_header_and_every_record_is_counted,
      a_bad_recipe_gives_diagnostics_and_may_be_put_right,
      a_program_takes_macros_limits_and_a_schema, a_program_file_loads_unless_it_is_damaged,
      a_runner_takes_options_between_inputs, a_failure_lasts_until_the_end_of_its_input,
      a_stage_that_would_fail_its_pipeline_only_rejects_the_record,
      an_export_with_two_sinks_needs_a_stage, threads_share_a_program,
      another_thread_stops_a_slow_input_and_the_next_one_runs)
