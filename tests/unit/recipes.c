#include "tests/unit/recipes.h"

#include "runtime/formats/encoder.h"
#include "runtime/json/spread.h"
#include "runtime/vm/machine.h"
#include "stdlib/registry.h"

const lr_compile_options checking_options = {
    .registry = &lr_stdlib,
    .environment = &(const lr_environment){ .only_checking = true },
};

const char *rendered(const lr_diagnostics *diagnostics, const lr_source_file *source)
{
    lr_buffer text = lr_scratch(cx);
    lr_diagnostics_render(diagnostics, source, false, &text);
    return lr_arena_copy(&cx->arena, lr_buffer_view(&text));
}

lr_program *compiled(const char *recipe)
{
    const lr_source_file source = { "test.recipe", lr_text_of(recipe) };
    lr_diagnostics diagnostics = { 0 };
    lr_program *program = NULL;
    const lr_status status = lr_compile(&source, &checking_options, &diagnostics, &program);
    expect(status == LR_OK, "%s", rendered(&diagnostics, &source));
    lr_diagnostics_release(&diagnostics);
    return program;
}

static lr_status run_record(lr_machine *machine, lr_context *worker, lr_text json, lr_buffer *out)
{
    lr_row record;
    lr_rows rows = { &record, 1 };
    lr_context_next_record(worker);
    LR_TRY(lr_json_read_row(worker, json, &record));
    LR_TRY(lr_machine_run(machine, &rows));
    for (uint32_t i = 0; i < rows.count; i++)
        LR_TRY(lr_jsonl_encoder.encode(&lr_jsonl_encoder, worker, &rows.rows[i], out));
    return LR_OK;
}

const char *output_of(const lr_program *program, const char *records, const char **fault)
{
    lr_context *worker = lr_context_new(&program->cx->limits);
    lr_machine *machine = worker ? lr_machine_new(program, worker, (lr_tracing){ 0 }) : NULL;
    ck_assert(machine);
    lr_buffer out = lr_scratch(cx);
    *fault = NULL;
    while (*records) {
        const lr_text json = { records, strcspn(records, "\n") };
        const lr_status status = run_record(machine, worker, json, &out);
        if (status != LR_OK && status != LR_DROP)
            *fault = lr_arena_printf(&cx->arena, "%s", worker->fault.message);
        records += json.length + (records[json.length] == '\n');
    }
    lr_machine_free(machine);
    lr_context_free(worker);
    return lr_arena_copy(&cx->arena, lr_text_trim(lr_buffer_view(&out)));
}
