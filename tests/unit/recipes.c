#include "tests/unit/recipes.h"

#include "compiler/plan.h"
#include "runtime/engine/direct_run.h"
#include "runtime/formats/encoder.h"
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

typedef struct received {
    lr_buffer rows;
    const char *fault;
} received;

static lr_status keep_rows(void *user, uint32_t sink, const lr_chunk *chunk, lr_fault *fault)
{
    (void)sink, (void)fault;
    lr_buffer_text(&((received *)user)->rows, lr_buffer_view(&chunk->bytes));
    return LR_OK;
}

static lr_status keep_fault(void *user, const lr_error *error, lr_text json, lr_fault *fault)
{
    (void)json, (void)fault;
    ((received *)user)->fault = lr_arena_printf(&cx->arena, "%s", error->message);
    return LR_OK;
}

const char *output_of(const lr_program *program, const char *records, const char **fault)
{
    received got = { lr_scratch(cx) };
    lr_plan *plan = lr_plan_new();
    expect_ok(lr_plan_recipe(plan, program, &cx->fault));
    const lr_direct_config config = { &(lr_output){ &lr_jsonl_encoder },
                                      .receiver = { keep_rows, keep_fault, &got, true } };
    expect_ok(lr_run_text(plan, &config,
                          (lr_read_options){ LR_FROM_JSONL, .limits = &program->cx->limits },
                          "input", lr_text_of(records), &(lr_tally){ 0 }, &cx->fault));
    lr_plan_free(plan);
    *fault = got.fault;
    return lr_arena_copy(&cx->arena, lr_text_trim(lr_buffer_view(&got.rows)));
}
