/* The sections of a file that holds one program. */
#include "runtime/vm/file/sections.h"
#include "runtime/vm/file/settings.h"
#include "runtime/vm/file/steps.h"
#include "runtime/vm/file/wire.h"

static lr_status write_steps(const void *program, lr_buffer *out)
{
    return lr_steps_write(program, out);
}

static lr_status read_steps(void *program, lr_text bytes)
{
    return lr_steps_read(program, bytes);
}

static lr_status write_code(const void *subject, lr_buffer *out)
{
    const lr_program *program = subject;
    return lr_code_write(program->cx, &program->code, out);
}

static lr_status read_code(void *subject, lr_text bytes)
{
    lr_program *program = subject;
    return lr_code_read(program->cx, bytes, &program->code);
}

static lr_status write_lines(const void *program, lr_buffer *out)
{
    return lr_line_table_write(program, out);
}

static lr_status read_lines(void *program, lr_text bytes)
{
    return lr_line_table_read(program, bytes);
}

static lr_status write_schema(const void *subject, lr_buffer *out)
{
    const lr_program *program = subject;
    lr_wire_put_text(out, program->schema);
    return LR_OK;
}

static lr_status read_schema(void *subject, lr_text bytes)
{
    lr_program *program = subject;
    lr_wire wire = { program->cx, bytes };
    program->schema = lr_wire_take_text(&wire);
    return lr_wire_finish(&wire, "schema");
}

static bool is_strict(const void *subject)
{
    const lr_program *program = subject;
    return program->is_strict;
}

/* Such a section is empty, because its presence says everything. */
static lr_status write_nothing(const void *program, lr_buffer *out)
{
    (void)program, (void)out;
    return LR_OK;
}

static lr_status read_strict(void *subject, lr_text bytes)
{
    lr_program *program = subject;
    lr_wire wire = { program->cx, bytes };
    program->is_strict = true;
    return lr_wire_finish(&wire, "mark of a strict recipe");
}

static bool is_unoptimised(const void *subject)
{
    const lr_program *program = subject;
    return program->is_unoptimised;
}

static lr_status read_unoptimised(void *subject, lr_text bytes)
{
    lr_program *program = subject;
    lr_wire wire = { program->cx, bytes };
    program->is_unoptimised = true;
    return lr_wire_finish(&wire, "mark of an unoptimised program");
}

static lr_status write_settings(const void *subject, lr_buffer *out)
{
    return lr_settings_write(((const lr_program *)subject)->read_settings, out);
}

static lr_status read_settings(void *subject, lr_text bytes)
{
    lr_program *program = subject;
    return lr_settings_read(program->cx, bytes, &program->read_settings);
}

static bool has_settings(const void *subject)
{
    return ((const lr_program *)subject)->read_settings.count > 0;
}

static const lr_section sections[] = {
    { "STEP", write_steps, read_steps },
    { "CODE", write_code, read_code },
    { "LINE", write_lines, read_lines },
    { "SCHM", write_schema, read_schema },
    { "STRI", write_nothing, read_strict, is_strict },
    { "READ", write_settings, read_settings, has_settings },
    { "nopt", write_nothing, read_unoptimised, is_unoptimised },
};

lr_status lr_program_write(const lr_program *program, lr_buffer *out)
{
    return lr_sections_write(sections, LR_COUNT(sections), program, out);
}

lr_status lr_program_read(lr_text bytes, const lr_limits *limits, lr_program **out, lr_fault *fault)
{
    *out = NULL;
    lr_program *program = lr_program_new(limits);
    if (!program)
        return LR_NOMEM;
    const lr_status status =
        lr_sections_read(sections, LR_COUNT(sections), program->cx, bytes, program);
    if (status == LR_OK) {
        *out = program;
        return LR_OK;
    }
    *fault = program->cx->fault;
    lr_program_free(program);
    return status;
}
