#include "compiler/fusion/stages.h"

#include <stdlib.h>

#define AS_NAME(tag, name, kinds) name,
const char *const lr_setting_names[LR_SETTING_COUNT] = { LR_SETTINGS(AS_NAME) };

lr_stage_graph *lr_stage_graph_new(void)
{
    lr_stage_graph *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return NULL;
    pipeline->cx = lr_context_new(NULL);
    if (pipeline->cx)
        return pipeline;
    free(pipeline);
    return NULL;
}

void lr_stage_graph_free(lr_stage_graph *pipeline)
{
    if (!pipeline)
        return;
    lr_context_free(pipeline->cx);
    free(pipeline);
}

static void free_program(void *program)
{
    lr_program_free(program);
}

lr_status lr_stage_graph_adopt(lr_stage_graph *pipeline, lr_program *program)
{
    return lr_arena_defer(&pipeline->cx->arena, free_program, program);
}

static lr_status keep_only(lr_stage_graph *pipeline, const lr_stage *stage)
{
    enum { SOURCE, WRANGLER, SINK, COUNT };
    static const uint32_t numbers[] = { SOURCE, WRANGLER };
    lr_stage *stages = LR_NEW_ARRAY(&pipeline->cx->arena, lr_stage, COUNT);
    if (!stages)
        return LR_NOMEM;
    stages[SOURCE] = (lr_stage){ LR_STAGE_SOURCE, stage->name };
    if (stage->input_count > 0)
        stages[SOURCE].settings[LR_SETTING_SCHEMA] =
            pipeline->stages[stage->inputs[0]].settings[LR_SETTING_SCHEMA];
    stages[WRANGLER] = *stage;
    stages[WRANGLER].inputs = &numbers[SOURCE];
    stages[WRANGLER].input_count = 1;
    stages[SINK] = (lr_stage){ LR_STAGE_SINK, stage->name, &numbers[WRANGLER], 1 };
    pipeline->stages = stages;
    pipeline->stage_count = COUNT;
    return LR_OK;
}

lr_status lr_stage_graph_isolate(lr_stage_graph *pipeline, const char *name, lr_fault *fault)
{
    lr_buffer names = lr_scratch(pipeline->cx);
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        const lr_stage *stage = &pipeline->stages[i];
        if (stage->kind != LR_STAGE_WRANGLER)
            continue;
        if (lr_text_is(stage->name, name))
            return keep_only(pipeline, stage);
        lr_buffer_printf(&names, "%s`%.*s`", names.length > 0 ? ", " : "", LR_SHOW(stage->name));
    }
    const lr_text list = names.length > 0 ? lr_buffer_view(&names) : LR_TEXT("none");
    return lr_fail(fault, LR_USAGE, "there is no Wrangler stage `%s`; the pipeline has %.*s", name,
                   (int)list.length, list.data);
}
