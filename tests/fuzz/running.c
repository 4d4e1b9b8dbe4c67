#include "tests/fuzz/running.h"

#include "compiler/optimise.h"
#include "runtime/formats/encoder.h"
#include "runtime/json/print.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "runtime/time/temporal.h"
#include "runtime/vm/machine.h"
#include "stdlib/registry.h"

enum { MAX_RECORDS = 4 };

const lr_compile_options fuzz_options = {
    .registry = &lr_stdlib,
    .environment = &(const lr_environment){ .limits = &fuzz_limits },
};

static const char sample[] = "{\"body\":\"a,b\",\"a\":\"Größe 1\",\"b\":7,\"n\":-2,\"x\":2.5,"
                             "\"s\":\"\",\"v\":[1,\"q\",null],\"doc\":{\"k\":{\"n\":true}}}";

static void require_utf8(const lr_context *cx, lr_text text)
{
    require(cx->kernels->is_utf8(text), "not UTF-8: %.*s", (int)text.length, text.data);
}

const lr_program *fuzz_compile(lr_context *cx, lr_text recipe, bool unoptimised)
{
    const lr_source_file source = { "fuzz.recipe", recipe };
    lr_compile_options options = fuzz_options;
    options.unoptimised = unoptimised;
    lr_diagnostics diagnostics = { 0 };
    lr_program *program = NULL;
    const lr_status status = lr_compile(&source, &options, &diagnostics, &program);
    require(status != LR_INVALID || diagnostics.error_count > 0, "refused without a reason");
    lr_buffer shown = lr_scratch(cx);
    lr_diagnostics_render(&diagnostics, &source, false, &shown);
    lr_diagnostics_release(&diagnostics);
    require_utf8(cx, lr_buffer_view(&shown));
    require_ok(cx, lr_program_free_with(program, &cx->arena));
    return program;
}

static void check_link_fault(void *cx, int32_t step, int32_t argument, const char *message)
{
    (void)step, (void)argument;
    require_utf8(cx, lr_text_of(message));
}

static bool fuzz_link(lr_context *cx, lr_program *program)
{
    return lr_program_link(program, &lr_stdlib, fuzz_options.environment, check_link_fault, cx) ==
           LR_OK;
}

const lr_program *fuzz_load(lr_context *cx, lr_text file)
{
    lr_program *program = NULL;
    if (lr_program_read(file, &fuzz_limits, &program, &cx->fault) != LR_OK)
        return NULL;
    require_ok(cx, lr_program_free_with(program, &cx->arena));
    if (!fuzz_link(cx, program))
        return NULL;
    require_ok(cx, lr_optimise(program));
    lr_buffer listing = lr_scratch(cx);
    for (uint32_t block = 0; block < program->code.block_count; block++)
        (void)lr_disassemble_block(program, block, 0, &listing);
    return program;
}

lr_text fuzz_file_of(lr_context *cx, const lr_program *program)
{
    lr_buffer file = lr_scratch(cx);
    require_ok(cx, lr_program_write(program, &file));
    return lr_buffer_view(&file);
}

typedef struct trial {
    lr_context *worker;
    lr_machine *machine;
    lr_buffer text;
    bool met_limit;
} trial;

static lr_status encode(trial *t, const lr_encoder *encoder, const lr_row *row)
{
    lr_buffer line = lr_scratch(t->worker);
    LR_TRY(encoder->encode(encoder, t->worker, row, &line));
    LR_TRY(lr_buffer_status(&line));
    require_utf8(t->worker, lr_buffer_view(&line));

    /* JSON that is passed through unread keeps its spelling, so it is printed afresh. */
    const lr_json *tree = NULL;
    const lr_status status = lr_json_parse(t->worker, lr_buffer_view(&line), LR_JSON_STRICT, &tree);
    require(status != LR_REJECT || t->worker->fault.code == LR_FAULT_LIMIT, "not JSON: %.*s",
            (int)line.length, line.data);
    LR_TRY(status);
    lr_json_write(t->worker, tree, LR_JSON_PLAIN, &t->text);
    lr_buffer_put(&t->text, '\n');
    return LR_OK;
}

static lr_status transform(trial *t, lr_text json, const lr_value *filler)
{
    lr_row record;
    LR_TRY(lr_json_read_row(t->worker, json, &record));
    for (uint32_t slot = 0; filler && slot < lr_row_width(&record); slot++)
        record.cells[slot] = *filler;
    lr_rows rows = { &record, 1 };
    LR_TRY(lr_machine_run(t->machine, &rows));
    require(rows.count > 0, "a record was lost");
    for (uint32_t i = 0; i < rows.count; i++) {
        LR_TRY(encode(t, &lr_jsonl_encoder, &rows.rows[i]));
        LR_TRY(encode(t, &lr_typed_encoder, &rows.rows[i]));
    }
    return LR_OK;
}

static void run_record(trial *t, lr_text json, const lr_value *filler)
{
    lr_context_next_record(t->worker);
    lr_fault *fault = &t->worker->fault;
    fault->message[0] = '\0';
    const lr_status status = transform(t, json, filler);
    if (status == LR_NOMEM) {
        require(t->worker->arena.over_limit, "out of memory below the limit");
        t->met_limit = true;
    } else if (status == LR_REJECT) {
        require_utf8(t->worker, lr_text_of(fault->message));
        require(fault->message[0] || fault->code != LR_FAULT_FAILED, "rejected without a reason");
        lr_buffer_printf(&t->text, "line %u: %s\n", (unsigned)fault->line, fault->message);
        t->met_limit |= fault->code == LR_FAULT_LIMIT;
    } else {
        require(status == LR_OK || status == LR_DROP, "a record gave the status %d", status);
    }
}

static void run_with_each_type(trial *t, lr_text json)
{
    lr_value items[] = { lr_int(1), lr_string(LR_TEXT("é")), lr_null() };
    lr_value entries[] = { lr_string(LR_TEXT("k")), lr_double(-0.0) };
    const lr_value fillers[] = {
        lr_null(),
        lr_boolean(true),
        lr_int(INT32_MIN),
        lr_long(INT64_MIN),
        lr_long(INT64_MAX),
        lr_float(__builtin_nanf("")),
        lr_double(__DBL_MAX__),
        lr_string(LR_TEXT("")),
        lr_bytes(LR_TEXT("\xFF\0a")),
        lr_date(LR_FIRST_DAY),
        lr_time(1),
        lr_datetime(LR_LAST_DAY * LR_SECONDS_PER_DAY, 1),
        lr_timestamp(-1, 1),
        lr_json_value(&lr_json_null),
        lr_sequence(LR_LIST, items, LR_COUNT(items)),
        { .type = LR_MAP, .map = &(lr_map){ entries, 1 } },
    };
    for (size_t i = 0; i < LR_COUNT(fillers); i++)
        run_record(t, json, &fillers[i]);
}

fuzz_outcome fuzz_outcome_of(lr_context *cx, const lr_program *program, lr_text records)
{
    for (uint32_t i = 0; i < program->step_count; i++)
        if (program->steps[i].is_operator)
            return (fuzz_outcome){ LR_TEXT("") };
    trial t = { .worker = lr_context_new(&fuzz_limits), .text = lr_scratch(cx) };
    t.machine = t.worker ? lr_machine_new(program, t.worker, (lr_tracing){ 0 }) : NULL;
    require(t.machine, "out of memory");
    if (records.length == 0 || !cx->kernels->is_utf8(records))
        records = lr_text_of(sample);
    const lr_text first = fuzz_take(cx, &records, LR_TEXT("\n"));
    run_record(&t, first, NULL);
    for (uint32_t count = 1; count < MAX_RECORDS && records.length > 0; count++)
        run_record(&t, fuzz_take(cx, &records, LR_TEXT("\n")), NULL);
    run_with_each_type(&t, first);
    lr_machine_free(t.machine);
    lr_context_free(t.worker);
    return (fuzz_outcome){ lr_buffer_view(&t.text), t.met_limit };
}
