/* The file of a recipe or a pipeline, whose checksums are put right, and then records for it. */
#include "runtime/engine/executor.h"
#include "runtime/engine/pipeline/pipeline.h"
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
    (void)lr_program_appetite(program);
    (void)fuzz_outcome_of(cx, program, records);
    require(fuzz_load(cx, fuzz_file_of(cx, program)), "written again, the file does not load");
}

static void run_transform(lr_context *cx, lr_transform *transform, lr_text records)
{
    lr_output *packings = LR_NEW_ARRAY(&cx->arena, lr_output, transform->output_count);
    require(packings, "out of memory");
    for (uint32_t i = 0; i < transform->output_count; i++)
        packings[i].encoder = &lr_jsonl_encoder;
    const lr_read_options reading = { .hint = transform->hint, .limits = &fuzz_limits };
    lr_framer *framer = NULL;
    lr_worker *worker = NULL;
    lr_batch batch = { 0 };
    lr_outcome outcome = { 0 };
    require_ok(cx, lr_framer_new(&reading, "input", &framer, &cx->fault));
    require_ok(cx, lr_framer_push(framer, &records));
    lr_status status = lr_worker_new(transform, &fuzz_limits, &worker, &cx->fault);
    while (status == LR_OK) {
        if (lr_framer_needs_input(framer))
            lr_framer_end(framer);
        status = lr_framer_next(framer, &batch, &cx->fault);
        if (status == LR_OK)
            status = lr_worker_run(worker, &(lr_task){ packings }, &batch, &outcome, &cx->fault);
        lr_batch_clear(&batch);
    }
    lr_outcome_release(&outcome);
    lr_batch_release(&batch);
    lr_worker_free(worker);
    lr_framer_free(framer);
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

/* Only the transform runs: the addresses of the source and the sinks are never opened. */
static void run_pipeline(lr_context *cx, lr_text file, lr_text records)
{
    lr_stage_graph *pipeline = NULL;
    if (lr_stage_graph_read(file, &fuzz_limits, &pipeline, &cx->fault) != LR_OK)
        return;
    lr_transform *transform = NULL;
    if (link_stages(cx, pipeline) && lr_pipeline_transform_new(pipeline, (lr_pipeline_options){ 0 },
                                                               &transform, &cx->fault) == LR_OK) {
        run_transform(cx, transform, records);
        lr_transform_free(transform);
    }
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
    if (lr_program_appetite(program) == LR_WANTS_LINES)
        consume(fuzz_join(cx, pipeline_file_of(cx, program), example.records));
}

const fuzz_target fuzz_loader = { "loader", run, seed };
