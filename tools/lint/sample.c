#include "tools/lint/sample.h"

#include "runtime/engine/direct_run.h"

enum { MAX_RECORDS = 10000 };

/* What has been seen at one point of the recipe. */
typedef struct observation {
    lr_seen_columns columns;
    uint64_t last_shape;
    LR_VECTOR(uint32_t) places; /* among the columns, of each slot of that shape */
    bool has_too_many;
} observation;

struct lr_sample {
    lr_plan *plan; /* its arena holds the sample too */
    lr_environment environment;
    const lr_program *program;
    observation *after; /* by the number of steps that have run */
    lr_row last_row;    /* as it was before the step that is running */
    lr_fault problem;   /* with the last record that could not be read */
    bool has_record;
};

lr_sample *lr_sample_new(const lr_source_file *source, const lr_compile_options *options)
{
    lr_plan *plan = lr_plan_new();
    lr_sample *sample = plan ? LR_NEW(&plan->cx->arena, lr_sample) : NULL;
    if (sample) {
        *sample = (lr_sample){ plan, *options->environment, .problem.message = "it is empty" };
        sample->environment.only_checking = false;
        sample->environment.allowed_host_count = 0;
        lr_compile_options running = *options;
        running.environment = &sample->environment;
        running.tolerate_macros = true;
        if (lr_plan_recipe_start(plan, source, &running, LR_EVERY_LINE, &(lr_recipe_end){ 0 }) ==
            LR_OK) {
            sample->program = plan->nodes.items[1].parts[LR_PART_RECIPE];
            sample->after =
                LR_NEW_ARRAY(&plan->cx->arena, observation, sample->program->step_count + 1);
        }
    }
    if (sample && sample->after)
        return sample;
    lr_plan_free(plan);
    return NULL;
}

void lr_sample_free(lr_sample *sample)
{
    if (sample)
        lr_plan_free(sample->plan);
}

lr_input_hint lr_sample_hint(const lr_sample *sample)
{
    return lr_plan_input(sample->plan)->hint;
}

/* `keeper` is the context that holds the sample. */
static lr_status find_or_add(lr_context *keeper, lr_seen_columns *columns, lr_text text,
                             uint32_t *out)
{
    const lr_name *name = lr_name_of(&keeper->shapes, text);
    uint32_t *place = name ? lr_shapes_cached(&keeper->shapes, (uintptr_t)name, columns) : NULL;
    if (!place) {
        place = name ? LR_NEW(&keeper->arena, uint32_t) : NULL;
        if (!place)
            return LR_NOMEM;
        *place = columns->count;
        lr_shapes_cache(&keeper->shapes, (uintptr_t)name, columns, place);
        LR_TRY(LR_PUSH(&keeper->arena, *columns, (lr_seen_column){ name->text }));
    }
    *out = *place;
    return LR_OK;
}

static lr_status observe_row(lr_context *keeper, observation *seen, lr_context *cx,
                             const lr_row *row)
{
    seen->has_too_many |= seen->columns.count > cx->limits.columns;
    if (seen->has_too_many)
        return LR_OK;
    if (row->shape->id != seen->last_shape) {
        lr_row flat = *row;
        LR_TRY(lr_row_flatten_shape(cx, &flat));
        seen->places.count = 0;
        for (uint32_t slot = 0, place = 0; slot < lr_row_width(row); slot++) {
            LR_TRY(find_or_add(keeper, &seen->columns, lr_row_name(&flat, slot), &place));
            LR_TRY(LR_PUSH(&keeper->arena, seen->places, place));
        }
        seen->last_shape = row->shape->id;
    }
    for (uint32_t slot = 0; slot < lr_row_width(row); slot++) {
        lr_value value;
        LR_TRY(lr_row_read(cx, row, slot, &value));
        seen->columns.items[seen->places.items[slot]].types |= (lr_types)1 << value.type;
    }
    return LR_OK;
}

/* A header shows its names even if no line follows it. */
static lr_status observe_header(lr_sample *sample, observation *seen, const lr_step_event *event)
{
    lr_row row;
    LR_TRY(lr_row_copy(event->cx, &sample->last_row, &row));
    for (uint32_t i = 0; i < event->header->count; i++)
        LR_TRY(lr_row_add_named(event->cx, &row, event->header->names[i],
                                lr_string(event->header->names[i])));
    return observe_row(sample->plan->cx, seen, event->cx, &row);
}

static lr_status observe_step(void *user, const lr_step_event *event)
{
    lr_sample *sample = user;
    observation *seen = &sample->after[event->steps_run];
    sample->has_record = true;
    if (event->status == LR_DROP && event->header->names && seen->columns.count == 0)
        return observe_header(sample, seen, event);
    if (event->rows.count > 0)
        sample->last_row = event->rows.rows[0];
    if (event->steps_run > 0 && !sample->program->steps[event->steps_run - 1].directive->derives)
        return LR_OK;
    for (uint32_t i = 0; i < event->rows.count; i++)
        LR_TRY(observe_row(sample->plan->cx, seen, event->cx, &event->rows.rows[i]));
    return LR_OK;
}

static lr_status note_error(void *user, const lr_error *error, lr_text json, lr_fault *fault)
{
    (void)json, (void)fault;
    lr_fault_set(&((lr_sample *)user)->problem, error->code, "%s", error->message);
    return LR_OK;
}

static lr_status discard_rows(void *state, lr_context *cx, const lr_provenance *from, lr_rows rows)
{
    (void)state, (void)cx, (void)from, (void)rows;
    return LR_OK;
}

lr_status lr_sample_read(lr_sample *sample, lr_source *source, const char *name, lr_fault *fault)
{
    static const lr_operator_ops discarder = { discard_rows };
    const lr_direct_config config = { &(lr_output){ .front.ops = &discarder },
                                      { .max_records = MAX_RECORDS },
                                      { .take_error = note_error, .user = sample } };
    lr_tally tally = { 0 };
    lr_direct_run *run = lr_direct_run_new(sample->plan, sample->environment.limits,
                                           (lr_tracing){ .on_step = observe_step, .user = sample });
    lr_status status = run ? lr_direct_run_begin(run, &config, &tally, fault) : LR_NOMEM;
    if (status == LR_OK)
        status = lr_direct_run_read(run, source, fault);
    lr_direct_run_free(run);
    if (status != LR_OK && status != LR_CANCELLED)
        return status;
    if (sample->has_record)
        return LR_OK;
    return lr_fail(fault, LR_IO, "the sample %s has no record to learn from: %s", name,
                   sample->problem.message);
}

const lr_seen_columns *lr_sample_columns(const lr_sample *sample, uint32_t steps_run)
{
    const observation *seen =
        sample && steps_run <= sample->program->step_count ? &sample->after[steps_run] : NULL;
    return seen && seen->columns.count > 0 && !seen->has_too_many ? &seen->columns : NULL;
}
