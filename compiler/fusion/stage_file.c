/* The one section of a file that holds a pipeline. Its programs are whole files within it. */
#include "compiler/fusion/stages.h"
#include "runtime/vm/file/sections.h"
#include "runtime/vm/file/wire.h"

static lr_status write_program(const lr_program *program, lr_buffer *out, lr_fault *fault)
{
    lr_buffer file = { 0 };
    const lr_status status = program ? lr_program_write(program, &file) : LR_OK;
    if (status != LR_OK)
        *fault = program->cx->fault;
    lr_wire_put_text(out, lr_buffer_view(&file));
    lr_buffer_release(&file);
    return status;
}

static void write_settings(const lr_stage *stage, lr_buffer *out)
{
    uint32_t count = 0;
    for (lr_setting setting = 0; setting < LR_SETTING_COUNT; setting++)
        count += lr_stage_has(stage, setting);
    lr_wire_put32(out, count);
    for (lr_setting setting = 0; setting < LR_SETTING_COUNT; setting++) {
        if (!lr_stage_has(stage, setting))
            continue;
        lr_wire_put_text(out, lr_text_of(lr_setting_names[setting]));
        lr_wire_put_text(out, stage->settings[setting]);
    }
}

static lr_status write_stages(const void *subject, lr_buffer *out)
{
    const lr_stage_graph *pipeline = subject;
    lr_wire_put32(out, pipeline->stage_count);
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        const lr_stage *stage = &pipeline->stages[i];
        lr_wire_put32(out, stage->kind);
        lr_wire_put_text(out, stage->name);
        lr_wire_put32(out, stage->input_count);
        for (uint32_t input = 0; input < stage->input_count; input++)
            lr_wire_put32(out, stage->inputs[input]);
        write_settings(stage, out);
        LR_TRY(write_program(stage->recipe, out, &pipeline->cx->fault));
        LR_TRY(write_program(stage->precondition, out, &pipeline->cx->fault));
    }
    return LR_OK;
}

typedef struct reading {
    lr_stage_graph *pipeline;
    const lr_limits *limits;
} reading;

static void read_inputs(lr_wire *wire, lr_stage *stages, uint32_t number)
{
    lr_stage *stage = &stages[number];
    uint32_t *inputs = lr_wire_take_array(wire, sizeof *inputs, &stage->input_count);
    for (uint32_t i = 0; i < stage->input_count; i++) {
        inputs[i] = lr_wire_take32(wire);
        lr_wire_require(wire, inputs[i] < number && stages[inputs[i]].kind != LR_STAGE_SINK);
    }
    stage->inputs = inputs;
    lr_wire_require(wire, (stage->input_count == 0) == (number == 0));
}

static void read_settings(lr_wire *wire, lr_stage *stage)
{
    for (uint32_t left = lr_wire_take32(wire); left > 0 && wire->status == LR_OK; left--) {
        const lr_text name = lr_wire_take_bytes(wire);
        lr_setting setting = 0;
        while (setting < LR_SETTING_COUNT && !lr_text_is(name, lr_setting_names[setting]))
            setting++;
        lr_wire_require(wire, setting < LR_SETTING_COUNT);
        if (setting < LR_SETTING_COUNT)
            stage->settings[setting] = lr_wire_take_text(wire);
    }
}

static lr_status read_program(const reading *r, lr_wire *wire, lr_program **out)
{
    const lr_text file = lr_wire_take_bytes(wire);
    if (file.length == 0)
        return LR_OK;
    LR_TRY(lr_program_read(file, r->limits, out, &wire->cx->fault));
    return lr_stage_graph_adopt(r->pipeline, *out);
}

static lr_status read_stage(const reading *r, lr_wire *wire, uint32_t number)
{
    lr_stage *stage = &r->pipeline->stages[number];
    const uint32_t kind = lr_wire_take32(wire);
    lr_wire_require(wire, kind < LR_STAGE_KIND_COUNT && (kind == LR_STAGE_SOURCE) == (number == 0));
    stage->kind = (lr_stage_kind)kind;
    stage->name = lr_wire_take_text(wire);
    read_inputs(wire, r->pipeline->stages, number);
    read_settings(wire, stage);
    LR_TRY(read_program(r, wire, &stage->recipe));
    LR_TRY(read_program(r, wire, &stage->precondition));
    lr_wire_require(wire, kind == LR_STAGE_WRANGLER ? stage->recipe != NULL
                                                    : !stage->recipe && !stage->precondition);
    return LR_OK;
}

static lr_status read_stages(void *subject, lr_text bytes)
{
    const reading *r = subject;
    lr_stage_graph *pipeline = r->pipeline;
    lr_wire wire = { pipeline->cx, bytes };
    const uint32_t count = lr_wire_take32(&wire);
    lr_wire_require(&wire, count > 0 && count <= LR_MAX_STAGES);
    pipeline->stage_count = wire.status == LR_OK ? count : 0;
    pipeline->stages = LR_NEW_ARRAY(&pipeline->cx->arena, lr_stage, pipeline->stage_count);
    if (!pipeline->stages)
        return LR_NOMEM;
    for (uint32_t i = 0; i < pipeline->stage_count && wire.status == LR_OK; i++)
        LR_TRY(read_stage(r, &wire, i));
    return lr_wire_finish(&wire, "pipeline");
}

static const lr_section section = { "PIPE", write_stages, read_stages };

bool lr_is_stage_graph_file(lr_text bytes)
{
    return lr_starts_with_section(bytes, &section);
}

lr_status lr_stage_graph_write(const lr_stage_graph *pipeline, lr_buffer *out, lr_fault *fault)
{
    const lr_status status = lr_sections_write(&section, 1, pipeline, out);
    *fault = pipeline->cx->fault;
    return status;
}

lr_status lr_stage_graph_read(lr_text bytes, const lr_limits *limits, lr_stage_graph **out,
                              lr_fault *fault)
{
    *out = NULL;
    reading r = { lr_stage_graph_new(), limits };
    if (!r.pipeline)
        return LR_NOMEM;
    const lr_status status = lr_sections_read(&section, 1, r.pipeline->cx, bytes, &r);
    if (status == LR_OK) {
        *out = r.pipeline;
        return LR_OK;
    }
    *fault = r.pipeline->cx->fault;
    lr_stage_graph_free(r.pipeline);
    return status;
}
