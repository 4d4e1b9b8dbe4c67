#include "tests/unit/expression_support.h"

#include "compiler/compile.h"
#include "runtime/json/spread.h"
#include "runtime/vm/machine.h"
#include "stdlib/registry.h"

static const char sample[] =
    "{\"n\":7,\"zero\":0,\"x\":2.5,\"s\":\"Hello\",\"digits\":\"10\",\"blank\":\"\",\"yes\":true,"
    "\"nil\":null,\"big\":9223372036854775807,\"a.b\":3,\"größe\":2,\"tags\":[\"p\",\"q\"],"
    "\"doc\":{\"n\":4,\"s\":\"ok\",\"none\":null,\"in\":{\"k\":[1,2]}}}";

lr_program *compile_expression(const char *expression, bool optimise)
{
    const char *recipe = lr_arena_printf(&cx->lasting, "set-column :out exp:{%s}", expression);
    const lr_source_file source = { "test", lr_text_of(recipe) };
    const lr_environment environment = { 0 };
    const lr_compile_options options = { .registry = &lr_stdlib,
                                         .environment = &environment,
                                         .unoptimised = !optimise };
    lr_diagnostics diagnostics = { 0 };
    lr_program *program = NULL;
    const lr_status status = lr_compile(&source, &options, &diagnostics, &program);
    expect(status == LR_OK || status == LR_INVALID, "compiling %s failed", expression);
    lr_diagnostics_release(&diagnostics);
    return program;
}

const char *outcome_of(const lr_program *program)
{
    lr_context_next_record(cx);
    lr_machine *machine = lr_machine_new(program, cx, (lr_tracing){ 0 });
    ck_assert_ptr_nonnull(machine);
    lr_row row;
    lr_rows rows = { &row, 1 };
    expect_ok(lr_json_read_row(cx, lr_text_of(sample), &row));
    lr_value value = lr_null();
    lr_text text = LR_TEXT("");
    lr_column out = { .text = LR_TEXT("out") };
    lr_status status = lr_machine_run(machine, &rows);
    if (status == LR_OK)
        status = lr_row_get(cx, &rows.rows[0], &out, &value);
    if (status == LR_OK)
        status = lr_value_text(cx, value, &text);
    lr_machine_free(machine);
    if (status != LR_OK)
        return lr_arena_printf(&cx->lasting, "reject: %s",
                               status == LR_REJECT ? cx->fault.message : "no memory");
    return lr_arena_printf(&cx->lasting, "%s %.*s", lr_type_name(value.type), (int)text.length,
                           text.data);
}

const char *evaluate_expression(const char *expression, bool optimise)
{
    lr_program *program = compile_expression(expression, optimise);
    const char *outcome = program ? outcome_of(program) : "refuse";
    lr_program_free(program);
    return outcome;
}
