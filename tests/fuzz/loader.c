/* The file of a recipe or a pipeline, whose checksums are put right, and then records for it. */
#include "compiler/fusion/lower.h"
#include "compiler/fusion/stages.h"
#include "compiler/input_hint.h"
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

static bool link_stages(lr_context *cx, const lr_stage_graph *pipeline)
{
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        const lr_stage *stage = &pipeline->stages[i];
        if ((stage->recipe && !fuzz_link(cx, stage->recipe)) ||
            (stage->precondition && !fuzz_link(cx, stage->precondition)))
            return false;
    }
    return true;
}

/* Only the plan runs: the addresses of the source and the sinks are never opened. */
static void run_pipeline(lr_context *cx, lr_text file, lr_text records)
{
    lr_stage_graph *pipeline = NULL;
    if (lr_stage_graph_read(file, &fuzz_limits, &pipeline, &cx->fault) != LR_OK)
        return;
    lr_plan *plan = lr_plan_new();
    require(plan, "out of memory");
    if (link_stages(cx, pipeline) && lr_lower_stages(pipeline, false, plan, &cx->fault) == LR_OK)
        run_plan(cx, plan, records);
    lr_plan_free(plan);
    lr_stage_graph_free(pipeline);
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

/* A stage of each kind around the program. */
static lr_text pipeline_file_of(lr_context *cx, const lr_program *program)
{
    enum { SOURCE, WRANGLER, PROJECTION, COLLECTOR, SINK, STAGE_COUNT };
    const lr_text schema = LR_TEXT("{\"type\":\"record\",\"name\":\"r\",\"fields\":["
                                   "{\"name\":\"body\",\"type\":[\"string\",\"null\"]}]}");
    lr_stage stages[STAGE_COUNT] = {
        { LR_STAGE_SOURCE, LR_TEXT("in"),
          .settings = { [LR_SETTING_FORMAT] = LR_TEXT("json"), [LR_SETTING_SCHEMA] = schema } },
        { LR_STAGE_WRANGLER, LR_TEXT("w"), (uint32_t[]){ SOURCE }, 1,
          .settings = { [LR_SETTING_ON_ERROR] = LR_TEXT("send-to-error-port") },
          .recipe = (lr_program *)program },
        { LR_STAGE_PROJECTION, LR_TEXT("p"), (uint32_t[]){ WRANGLER }, 1,
          .settings = { [LR_SETTING_RENAME] = LR_TEXT("body_1:a"),
                        [LR_SETTING_CONVERT] = LR_TEXT("body:bytes") } },
        { LR_STAGE_COLLECTOR, LR_TEXT("c"), (uint32_t[]){ WRANGLER }, 1,
          .settings = { [LR_SETTING_MESSAGE_FIELD] = LR_TEXT("why") } },
        { LR_STAGE_SINK, LR_TEXT("out"), (uint32_t[]){ PROJECTION, COLLECTOR }, 2 },
    };
    lr_buffer file = lr_scratch(cx);
    require_ok(
        cx, lr_stage_graph_write(&(lr_stage_graph){ cx, stages, STAGE_COUNT }, &file, &cx->fault));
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
        consume(fuzz_join(cx, pipeline_file_of(cx, program), example.records));
}

const fuzz_target fuzz_loader = { "loader", run, seed };
