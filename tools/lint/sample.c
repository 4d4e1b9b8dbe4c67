#include "tools/lint/sample.h"

#include "compiler/recipe.h"
#include "runtime/base/vector.h"
#include "runtime/vm/machine.h"

#include <stdlib.h>

enum { MAX_WATCHED_LINES = 64 };

typedef struct watch {
    lr_program program; /* the recipe as far as the line */
    lr_machine *machine;
    lr_census census;
    uint64_t last_shape;
    size_t *places; /* in the census, of each slot of that shape */
    bool is_overfull;
} watch;

struct lr_sample {
    lr_environment environment;
    lr_compile_options options;
    lr_diagnostics diagnostics;
    lr_recipe recipe;
    lr_program runnable;
    watch watches[1 + MAX_WATCHED_LINES]; /* the first is on the input */
    size_t watch_count;
};

/* Unoptimised, a program has an instruction for each step. */
static lr_status cut_program(lr_recipe *recipe, uint32_t step_count, lr_program *out)
{
    const lr_code *code = &recipe->program->code;
    lr_block *blocks = LR_NEW_ARRAY(&recipe->arena, lr_block, code->block_count);
    lr_instruction *instructions = LR_NEW_ARRAY(&recipe->arena, lr_instruction, step_count + 1);
    if (!blocks || !instructions)
        return LR_NOMEM;
    memcpy(blocks, code->blocks, code->block_count * sizeof *blocks);
    memcpy(instructions, blocks[LR_RECORD_BLOCK].instructions, step_count * sizeof *instructions);
    instructions[step_count] = (lr_instruction){ .op = LR_OP_EMIT };
    blocks[LR_RECORD_BLOCK].instructions = instructions;
    blocks[LR_RECORD_BLOCK].count = step_count + 1;
    *out = *recipe->program;
    out->code.blocks = blocks;
    out->step_count = step_count;
    return LR_OK;
}

/* The offset of the first statement that cannot run. */
static uint32_t first_obstacle(const lr_recipe *recipe)
{
    const lr_span macro = lr_find_macro(recipe->filled.text, 0);
    uint32_t first = macro.end > 0 ? lr_recipe_span(recipe, macro).start : UINT32_MAX;
    for (size_t i = 0; i < recipe->diagnostics->count; i++) {
        const lr_diagnostic *diagnostic = &recipe->diagnostics->items[i];
        if (diagnostic->severity == LR_SEVERITY_ERROR && diagnostic->symptom.span.start < first)
            first = diagnostic->symptom.span.start;
    }
    return first;
}

static size_t count_runnable(const lr_recipe *recipe)
{
    const uint32_t unusable_reason = first_obstacle(recipe);
    size_t count = 0;
    while (count < recipe->bound_count &&
           lr_recipe_span(recipe, recipe->bound[count].statement->span).end <= unusable_reason)
        count++;
    return count;
}

/* A program with a fault is not fit to run in any part, so it is built again without the fault. */
static lr_status build(lr_sample *sample, const lr_source_file *source)
{
    lr_recipe *recipe = &sample->recipe;
    LR_TRY(lr_recipe_read(recipe, source, &sample->options, &sample->diagnostics));
    LR_TRY(lr_recipe_build(recipe));
    const size_t count = count_runnable(recipe);
    lr_recipe_release(recipe);
    LR_TRY(lr_recipe_read(recipe, source, &sample->options, &sample->diagnostics));
    recipe->bound_count = count;
    const size_t error_count = sample->diagnostics.error_count;
    LR_TRY(lr_recipe_build(recipe));
    const uint32_t runnable = sample->diagnostics.error_count > error_count ? 0 : (uint32_t)count;

    sample->watch_count = 1;
    for (uint32_t i = 0; i < runnable && sample->watch_count < LR_COUNT(sample->watches); i++)
        if (recipe->bound[i].directive->derives)
            LR_TRY(cut_program(recipe, i + 1, &sample->watches[sample->watch_count++].program));
    return cut_program(recipe, runnable, &sample->runnable);
}

lr_sample *lr_sample_new(const lr_source_file *source, const lr_compile_options *options)
{
    lr_sample *sample = calloc(1, sizeof *sample);
    if (!sample)
        return NULL;
    sample->environment = *options->environment;
    sample->environment.only_checking = false;
    sample->environment.allowed_host_count = 0;
    sample->options = *options;
    sample->options.environment = &sample->environment;
    sample->options.unoptimised = true;
    sample->options.tolerate_macros = true;
    if (build(sample, source) == LR_OK)
        return sample;
    lr_sample_free(sample);
    return NULL;
}

void lr_sample_finish(lr_sample *sample)
{
    for (size_t i = 0; i < sample->watch_count; i++) {
        lr_machine_free(sample->watches[i].machine);
        sample->watches[i].machine = NULL;
    }
}

void lr_sample_free(lr_sample *sample)
{
    if (!sample)
        return;
    for (size_t i = 0; i < sample->watch_count; i++)
        free(sample->watches[i].places);
    lr_recipe_release(&sample->recipe);
    lr_diagnostics_release(&sample->diagnostics);
    free(sample);
}

const lr_program *lr_sample_program(const lr_sample *sample)
{
    return &sample->runnable;
}

/* Searching starts at `*place`, since rows mostly have their columns in one order. */
static lr_status enrol(lr_arena *arena, lr_census *census, lr_text name, size_t *place)
{
    for (size_t i = 0; i < census->count; i++) {
        const size_t at = (*place + i) % census->count;
        if (lr_text_equal(census->columns[at].name, name)) {
            *place = at;
            return LR_OK;
        }
    }
    LR_TRY(LR_RESERVE(arena, census->columns, census->count, census->capacity));
    lr_seen_column *columns = census->columns;
    const char *copy = lr_arena_copy(arena, name);
    if (!columns || !copy)
        return LR_NOMEM;
    census->columns = columns;
    *place = census->count;
    columns[census->count++] = (lr_seen_column){ .name = { copy, name.length } };
    return LR_OK;
}

static lr_status learn_shape(lr_sample *sample, watch *w, const lr_row *row)
{
    size_t *places = reallocarray(w->places, lr_row_width(row) + 1, sizeof *places);
    if (!places)
        return LR_NOMEM;
    w->places = places;
    size_t place = 0;
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++) {
        LR_TRY(enrol(&sample->recipe.arena, &w->census, lr_row_name(row, slot), &place));
        places[slot] = place;
    }
    w->last_shape = row->shape->id;
    return LR_OK;
}

static lr_status observe(lr_sample *sample, watch *w, lr_context *cx, const lr_row *row)
{
    w->is_overfull |= w->census.count > cx->limits.columns;
    if (w->is_overfull)
        return LR_OK;
    if (row->shape->id != w->last_shape)
        LR_TRY(learn_shape(sample, w, row));
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++) {
        lr_value value;
        LR_TRY(lr_row_read(cx, row, slot, &value));
        w->census.columns[w->places[slot]].types |= (lr_types)1 << value.type;
    }
    return LR_OK;
}

static lr_status run_as_far_as(lr_sample *sample, watch *w, lr_context *cx, const lr_row *record)
{
    if (!w->machine)
        w->machine = lr_machine_new(&w->program, cx);
    if (!w->machine)
        return LR_NOMEM;
    lr_row copy;
    lr_rows rows;
    cx->steps_left = cx->limits.steps;
    LR_TRY(lr_row_copy(cx, record, &copy));
    LR_TRY(lr_machine_run(w->machine, &copy, &rows));
    for (uint32_t i = 0; i < rows.count; i++)
        LR_TRY(observe(sample, w, cx, &rows.rows[i]));
    return LR_OK;
}

lr_status lr_sample_add(lr_sample *sample, lr_context *cx, const lr_row *record)
{
    lr_status status = observe(sample, &sample->watches[0], cx, record);
    for (size_t i = 1; i < sample->watch_count && status != LR_NOMEM; i++) {
        watch *w = &sample->watches[i];
        const bool may_be_header =
            !w->machine && w->program.steps[w->program.step_count - 1].reads_header;
        status = run_as_far_as(sample, w, cx, record);

        /* Read again as data, a header shows its names even if no other line follows it. */
        if (status == LR_DROP && may_be_header)
            status = run_as_far_as(sample, w, cx, record);
    }
    return status == LR_NOMEM ? LR_NOMEM : LR_OK;
}

static const lr_census *census_of(const watch *w)
{
    return w->census.count > 0 && !w->is_overfull ? &w->census : NULL;
}

const lr_census *lr_sample_input(const lr_sample *sample)
{
    return sample ? census_of(&sample->watches[0]) : NULL;
}

const lr_census *lr_sample_after(const lr_sample *sample, int32_t step)
{
    for (size_t i = 1; sample && i < sample->watch_count; i++)
        if (sample->watches[i].program.step_count == (uint32_t)step + 1)
            return census_of(&sample->watches[i]);
    return NULL;
}
