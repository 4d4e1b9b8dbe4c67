/* The sections of a file that holds a pipeline. Its programs are whole files within it. `STGS`
 * is written; `PIPE` is what earlier releases wrote. See docs/program-files.md. */
#include "compiler/fusion/plugin.h"
#include "runtime/vm/file/sections.h"
#include "runtime/vm/file/settings.h"
#include "runtime/vm/file/wire.h"

/* ---- Writing ---- */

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

/* Credentials are among the properties that change nothing, and so stay out of the file. */
static bool is_stored(const lr_stage *stage, const lr_export_property *property)
{
    const lr_known_property *known =
        stage->plugin ? lr_plugin_property(stage->plugin, property->name) : NULL;
    const bool names_connection = lr_text_is(property->name, "useConnection") ||
                                  (lr_text_is(property->name, "connection") &&
                                   lr_text_starts_with(property->value.text, LR_TEXT("${")));
    return known && (known->use != LR_HARMLESS || names_connection);
}

static void write_properties(const lr_stage *stage, lr_buffer *out)
{
    const lr_export_property *properties = stage->written.properties;
    uint32_t count = 0;
    for (size_t i = 0; i < stage->written.property_count; i++)
        count += is_stored(stage, &properties[i]);
    lr_wire_put32(out, count);
    for (size_t i = 0; i < stage->written.property_count; i++) {
        if (!is_stored(stage, &properties[i]))
            continue;
        lr_wire_put_text(out, properties[i].name);
        lr_wire_put_text(out, properties[i].value.text);
    }
}

static lr_status write_stage(const lr_stage *stage, lr_buffer *out, lr_fault *fault)
{
    lr_wire_put_text(out, stage->written.name.text);
    lr_wire_put_text(out, stage->written.plugin.text);
    lr_wire_put_text(out, stage->written.type.text);
    lr_wire_put_text(out, stage->written.output_schema.text);
    lr_wire_put32(out, stage->inputs.count);
    for (uint32_t i = 0; i < stage->inputs.count; i++) {
        lr_wire_put32(out, stage->inputs.items[i].stage);
        lr_wire_put_text(out, stage->inputs.items[i].port);
    }
    write_properties(stage, out);
    const bool is_fixed = !lr_has_macros_in_programs(stage);
    LR_TRY(write_program(is_fixed ? stage->recipe : NULL, out, fault));
    return write_program(is_fixed ? stage->precondition : NULL, out, fault);
}

static lr_status write_stages(const void *subject, lr_buffer *out)
{
    const lr_stage_graph *pipeline = subject;
    lr_wire_put_text(out, pipeline->name);
    lr_wire_put_text(out, pipeline->schema);
    lr_wire_put_text(out, pipeline->batch_interval.text);
    lr_wire_put32(out, pipeline->arguments.count);
    for (uint32_t i = 0; i < pipeline->arguments.count; i++) {
        lr_wire_put_text(out, pipeline->arguments.items[i].name);
        lr_wire_put_text(out, pipeline->arguments.items[i].value);
    }
    lr_wire_put32(out, pipeline->stages.count);
    for (uint32_t i = 0; i < pipeline->stages.count; i++)
        LR_TRY(write_stage(&pipeline->stages.items[i], out, &pipeline->cx->fault));
    return LR_OK;
}

/* ---- Reading ---- */

typedef struct reading {
    lr_stage_graph *pipeline;
    const lr_limits *limits;
    bool is_old; /* the section is `PIPE` */
    lr_wire wire;
} reading;

static lr_status read_arguments(reading *r)
{
    uint32_t count = 0;
    lr_macro *macros = lr_wire_take_array(&r->wire, sizeof *macros, &count);
    for (uint32_t i = 0; i < count; i++) {
        macros[i].name = lr_wire_take_bytes(&r->wire);
        macros[i].value = lr_wire_take_bytes(&r->wire);
    }
    LR_TRY(lr_stage_graph_define(r->pipeline, macros, count));
    r->pipeline->stored_argument_count = count;
    return LR_OK;
}

/* A `PIPE` section has a number in place of the plugin. Its settings are named as the properties
 * of these plugins are. */
static void read_kind(lr_wire *wire, lr_export_stage *stage)
{
    static const char *const kinds[][2] = {
        { LR_RESOLVED_END, "batchsource" }, { "Wrangler", "transform" },
        { "Projection", "transform" },      { "ErrorCollector", "errortransform" },
        { LR_RESOLVED_END, "batchsink" },
    };
    const uint32_t kind = lr_wire_take32(wire);
    lr_wire_require(wire, kind < LR_COUNT(kinds));
    stage->plugin.text = lr_text_of(kinds[kind % LR_COUNT(kinds)][0]);
    stage->type.text = lr_text_of(kinds[kind % LR_COUNT(kinds)][1]);
}

static void read_heading(reading *r, lr_export_stage *stage)
{
    if (r->is_old)
        read_kind(&r->wire, stage);
    stage->name.text = lr_wire_take_text(&r->wire);
    if (r->is_old)
        return;
    stage->plugin.text = lr_wire_take_text(&r->wire);
    stage->type.text = lr_wire_take_text(&r->wire);
    stage->output_schema.text = lr_wire_take_text(&r->wire);
}

static void read_inputs(reading *r, lr_stage *stage, uint32_t number)
{
    lr_wire *wire = &r->wire;
    lr_stage_input *inputs = lr_wire_take_array(wire, sizeof *inputs, &stage->inputs.count);
    for (uint32_t i = 0; i < stage->inputs.count; i++) {
        inputs[i].stage = lr_wire_take32(wire);
        inputs[i].port = r->is_old ? LR_TEXT("") : lr_wire_take_text(wire);
        lr_wire_require(wire, inputs[i].stage < number);
    }
    stage->inputs.items = inputs;
    const bool takes_rows = stage->role == LR_ROLE_TRANSFORM || stage->role == LR_ROLE_SINK;
    lr_wire_require(wire, !takes_rows || stage->inputs.count > 0);
}

static void read_properties(lr_wire *wire, lr_export_stage *stage)
{
    uint32_t count = 0;
    lr_export_property *properties = lr_wire_take_array(wire, sizeof *properties, &count);
    for (uint32_t i = 0; i < count; i++) {
        properties[i].name = lr_wire_take_text(wire);
        properties[i].value.text = lr_wire_take_text(wire);
    }
    stage->properties = properties;
    stage->property_count = count;
}

static lr_status read_program(reading *r, lr_program **out)
{
    const lr_text file = lr_wire_take_bytes(&r->wire);
    if (file.length == 0)
        return LR_OK;
    LR_TRY(lr_program_read(file, r->limits, out, &r->wire.cx->fault));
    return lr_stage_graph_adopt(r->pipeline, *out);
}

static lr_status read_stage(reading *r, uint32_t number)
{
    lr_export_stage written = { 0 };
    read_heading(r, &written);
    LR_TRY(lr_stage_graph_add(r->pipeline, &written));
    lr_stage *stage = &r->pipeline->stages.items[number];
    read_inputs(r, stage, number);
    read_properties(&r->wire, &stage->written);
    LR_TRY(read_program(r, &stage->recipe));
    LR_TRY(read_program(r, &stage->precondition));
    lr_wire_require(&r->wire, lr_is_wrangler(&written) || (!stage->recipe && !stage->precondition));
    return LR_OK;
}

static lr_status read_stages(void *subject, lr_text bytes)
{
    reading *r = subject;
    r->wire = (lr_wire){ r->pipeline->cx, bytes };
    if (!r->is_old) {
        r->pipeline->name = lr_wire_take_text(&r->wire);
        r->pipeline->schema = lr_wire_take_text(&r->wire);
        r->pipeline->batch_interval.text = lr_wire_take_text(&r->wire);
        LR_TRY(read_arguments(r));
    }
    const uint32_t count = lr_wire_take32(&r->wire);
    lr_wire_require(&r->wire, count > 0 && count <= LR_MAX_STAGES);
    for (uint32_t i = 0; i < count && r->wire.status == LR_OK; i++)
        LR_TRY(read_stage(r, i));
    return lr_wire_finish(&r->wire, "pipeline");
}

/* ---- The file ---- */

static lr_status write_settings(const void *subject, lr_buffer *out)
{
    return lr_settings_write(((const lr_stage_graph *)subject)->read_settings, out);
}

static lr_status read_settings(void *subject, lr_text bytes)
{
    lr_stage_graph *pipeline = ((reading *)subject)->pipeline;
    return lr_settings_read(pipeline->cx, bytes, &pipeline->read_settings);
}

static bool has_settings(const void *subject)
{
    return ((const lr_stage_graph *)subject)->read_settings.count > 0;
}

static const lr_section sections[] = {
    { "STGS", write_stages, read_stages },
    { "READ", write_settings, read_settings, has_settings },
};
static const lr_section old_section = { "PIPE", .read = read_stages };

bool lr_is_stage_graph_file(lr_text bytes)
{
    return lr_starts_with_section(bytes, sections) || lr_starts_with_section(bytes, &old_section);
}

lr_status lr_stage_graph_write(const lr_stage_graph *pipeline, lr_buffer *out, lr_fault *fault)
{
    const lr_status status = lr_sections_write(sections, LR_COUNT(sections), pipeline, out);
    *fault = pipeline->cx->fault;
    return status;
}

lr_status lr_stage_graph_read(lr_text bytes, const lr_limits *limits, lr_stage_graph **out,
                              lr_fault *fault)
{
    *out = NULL;
    reading r = { lr_stage_graph_new(), limits, lr_starts_with_section(bytes, &old_section) };
    if (!r.pipeline)
        return LR_NOMEM;
    const lr_status status =
        lr_sections_read(r.is_old ? &old_section : sections, r.is_old ? 1 : LR_COUNT(sections),
                         r.pipeline->cx, bytes, &r);
    if (status == LR_OK) {
        *out = r.pipeline;
        return LR_OK;
    }
    *fault = r.pipeline->cx->fault;
    lr_stage_graph_free(r.pipeline);
    return status;
}
