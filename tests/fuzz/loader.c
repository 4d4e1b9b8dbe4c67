/* The file of a recipe or a pipeline, whose checksums are put right, and then records for it. */
#include "compiler/input_hint.h"
#include "compiler/load.h"
#include "runtime/engine/direct_run.h"
#include "runtime/engine/executor.h"
#include "runtime/formats/framer.h"
#include "tests/fuzz/running.h"

#include <zlib.h>

/* See docs/program-files.md. */
enum { CHECKSUM_AT = 12, HEADER_SIZE = 16 };

static void repair_checksum(char *file, size_t size)
{
    if (size < HEADER_SIZE)
        return;
    const uint32_t sum = (uint32_t)crc32_z(0, (Bytef *)file + HEADER_SIZE, size - HEADER_SIZE);
    memcpy(file + CHECKSUM_AT, &sum, sizeof sum);
}

/* A pipeline's programs are whole files, each after its length. */
static void repair_checksums(char *file, size_t size)
{
    for (size_t at = size; at-- > HEADER_SIZE;) {
        const uint32_t length = lr_load32(file + at - sizeof length);
        if (length <= size - at &&
            lr_text_starts_with((lr_text){ file + at, length }, LR_TEXT("\x89LBC")))
            repair_checksum(file + at, length);
    }
    repair_checksum(file, size);
}

static void run_recipe(lr_context *cx, lr_text file, lr_text records)
{
    const lr_program *program = fuzz_load(cx, file);
    if (!program)
        return;
    require_ok(cx, lr_choose_input_hint(program, &(lr_input_hint){ 0 }));
    (void)fuzz_outcome_of(cx, program, records);
    require(fuzz_load(cx, fuzz_file_of(cx, program)), "written again, the file does not load");
}

static void run_plan(lr_context *cx, const lr_plan *plan, lr_text records)
{
    lr_output *outputs = LR_NEW_ARRAY(&cx->arena, lr_output, plan->sinks.count);
    require(outputs, "out of memory");
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        outputs[i].encoder = &lr_jsonl_encoder;
    (void)lr_run_text(plan, &(lr_direct_config){ outputs },
                      (lr_read_options){ .limits = &fuzz_limits }, "input", records,
                      &(lr_tally){ 0 }, &cx->fault);
}

static lr_status load_pipeline(lr_context *cx, lr_text file, const lr_compile_options *options,
                               lr_loaded *out)
{
    lr_diagnostics diagnostics = { 0 };
    const lr_status status = lr_load(&(lr_source_file){ "fuzz", file },
                                     &(lr_load_options){ options }, &diagnostics, out, &cx->fault);
    lr_diagnostics_release(&diagnostics);
    return status;
}

/* Only the plan runs: the addresses of the source and the sinks are never opened. */
static void run_pipeline(lr_context *cx, lr_text file, lr_text records)
{
    lr_loaded loaded;
    if (load_pipeline(cx, file, &fuzz_options, &loaded) == LR_OK)
        run_plan(cx, loaded.plan, records);
    lr_loaded_release(&loaded);
}

static void run(lr_context *cx, lr_text input)
{
    const lr_text file = fuzz_take(cx, &input, LR_TEXT(FUZZ_DIVIDER));
    repair_checksums((char *)file.data, file.length);
    if (lr_is_stage_graph_file(file))
        run_pipeline(cx, file, input);
    else
        run_recipe(cx, file, input);
}

#define STAGE(name, plugin, type, properties)                                                      \
    "{\"name\":\"" name "\",\"plugin\":{\"name\":\"" plugin "\",\"type\":\"" type                  \
    "\",\"properties\":{" properties "}}}"
#define LINK(from, to) "{\"from\":\"" from "\",\"to\":\"" to "\"}"

/* A stage of each role around the recipe. */
static lr_text pipeline_file_of(lr_context *cx, lr_text recipe)
{
    static const char *const parts[] = {
        "{\"stages\":[",
        STAGE("in", "File", "batchsource", "\"path\":\"in\",\"format\":\"json\"") ",",
        STAGE("w", "Wrangler", "transform",
              "\"directives\":\"${recipe}\",\"on-error\":\"send-to-error-port\"") ",",
        STAGE("p", "Projection", "transform",
              "\"rename\":\"body_1:a\",\"convert\":\"body:bytes\"") ",",
        STAGE("c", "ErrorCollector", "errortransform", "\"messageField\":\"why\"") ",",
        STAGE("out", "File", "batchsink", "\"path\":\"out\""),
        "],\"connections\":[",
        LINK("in", "w") "," LINK("w", "p") "," LINK("w", "c") ",",
        LINK("p", "out") "," LINK("c", "out") "]}",
    };
    lr_buffer export = lr_scratch(cx);
    for (size_t i = 0; i < LR_COUNT(parts); i++)
        lr_buffer_string(&export, parts[i]);
    lr_compile_options options = fuzz_options;
    options.macros = &(lr_macro){ LR_TEXT("recipe"), recipe };
    options.macro_count = 1;
    lr_loaded loaded;
    require_ok(cx, load_pipeline(cx, lr_buffer_view(&export), &options, &loaded));
    lr_buffer file = lr_scratch(cx);
    require_ok(cx, lr_loaded_write(&loaded, &file, &cx->fault));
    lr_loaded_release(&loaded);
    return lr_buffer_view(&file);
}

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    const lr_program *program = fuzz_compile(cx, example.recipe, true);
    if (!program)
        return;
    consume(fuzz_join(cx, fuzz_file_of(cx, program), example.records));
    lr_input_hint hint;
    require_ok(cx, lr_choose_input_hint(program, &hint));
    if (hint.format == LR_FROM_LINES)
        consume(fuzz_join(cx, pipeline_file_of(cx, example.recipe), example.records));
}

const fuzz_target fuzz_loader = { "loader", run, seed };
