#include "runtime/engine/recipe.h"

#include "runtime/base/vector.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct recipe {
    lr_transform transform;
    const lr_schema *schema;
    bool is_profiled;
    pthread_mutex_t lock; /* for the two below */
    lr_arena arena;
    lr_recipe_findings findings;
} recipe;

typedef struct recipe_state {
    const lr_program *program;
    lr_machine *machine;
} recipe_state;

static lr_status start(lr_transform *transform, lr_context *cx, void **out, lr_fault *fault)
{
    (void)fault;
    const recipe *self = (const recipe *)transform;
    recipe_state *state = LR_NEW(&cx->lasting, recipe_state);
    if (!state)
        return LR_NOMEM;
    state->program = self->findings.program;
    state->machine = lr_machine_new(state->program, cx);
    if (!state->machine)
        return LR_NOMEM;
    if (self->is_profiled)
        lr_machine_profile(state->machine);
    *out = state;
    return LR_OK;
}

/* Every machine of a program visits the same columns in the same order. */
typedef struct column_merge {
    recipe *self;
    size_t visited;
} column_merge;

static void merge_column(void *user, uint32_t line, const lr_column *column)
{
    column_merge *merge = user;
    lr_recipe_findings *findings = &merge->self->findings;
    const size_t at = merge->visited++;
    if (at == findings->column_count) {
        lr_column_sighting *columns = LR_RESERVE(&merge->self->arena, findings->columns, at,
                                                 findings->column_capacity) == LR_OK
                                          ? findings->columns
                                          : NULL;
        if (!columns)
            return;
        columns[findings->column_count++] = (lr_column_sighting){ line, column->text };
        findings->columns = columns;
    }
    if (at < findings->column_count) {
        findings->columns[at].was_sought |= column->was_sought;
        findings->columns[at].was_found |= column->was_found;
    }
}

static void finish(lr_transform *transform, void *opaque)
{
    recipe *self = (recipe *)transform;
    const recipe_state *state = opaque;
    pthread_mutex_lock(&self->lock);
    for (uint32_t step = 0; step < state->program->step_count; step++) {
        const lr_step_tally *tally = lr_machine_tally(state->machine, step);
        self->findings.steps[step].filtered += tally->filtered;
        self->findings.steps[step].nanoseconds += tally->nanoseconds;
    }
    lr_machine_visit_columns(state->machine, merge_column, &(column_merge){ self, 0 });
    pthread_mutex_unlock(&self->lock);
    lr_machine_free(state->machine);
}

static lr_status apply(void *opaque, lr_row *record, lr_rows *out)
{
    const recipe_state *state = opaque;
    const lr_status status = lr_machine_run(state->machine, record, out);
    if (status != LR_OK)
        out->count = 0;
    return status;
}

static void forget_headers(void *headers)
{
    lr_headers_free(headers);
}

static lr_status enter(void *opaque, lr_origin *origin)
{
    const recipe_state *state = opaque;
    if (!origin->learnt) {
        origin->learnt = lr_headers_new(state->program);
        origin->forget = forget_headers;
    }
    if (!origin->learnt)
        return LR_NOMEM;
    lr_machine_use_headers(state->machine, origin->learnt);
    return LR_OK;
}

static bool has_learnt(const lr_transform *transform, const lr_origin *origin)
{
    (void)transform;
    return origin->learnt && lr_headers_are_known(origin->learnt);
}

static void free_recipe(lr_transform *transform)
{
    recipe *self = (recipe *)transform;
    pthread_mutex_destroy(&self->lock);
    lr_arena_release(&self->arena);
    free(self);
}

static const lr_transform_ops plain_ops = { start, finish, apply, .free = free_recipe };
static const lr_transform_ops learning_ops = {
    start, finish, apply, enter, has_learnt, free_recipe
};

lr_input_hint lr_program_hint(const lr_program *program)
{
    static const lr_input_format forms[] = { [LR_WANTS_COLUMNS] = LR_FROM_DEFAULT,
                                             [LR_WANTS_LINES] = LR_FROM_LINES,
                                             [LR_WANTS_BLOB] = LR_FROM_BLOB,
                                             [LR_WANTS_MESSAGE] = LR_FROM_MESSAGE };
    lr_input_hint hint = { .format = forms[lr_program_appetite(program)] };
    const lr_step *first = program->steps;
    if (hint.format != LR_FROM_LINES || !(first->directive->traits & LR_PARSES_TEXT))
        return hint;
    const lr_text name = lr_text_of(first->directive->name);
    hint.body_is_json = lr_text_is(name, "parse-as-json");
    if (lr_text_is(name, "parse-as-csv")) {
        /* What that directive prepares is its delimiter. */
        hint.csv_delimiter = *(const lr_text *)first->prepared;
        hint.csv_has_header = first->reads_header;
    }
    return hint;
}

lr_status lr_recipe_transform_new(const lr_program *program, lr_text schema_json, bool is_profiled,
                                  lr_transform **out, lr_fault *fault)
{
    *out = NULL;
    recipe *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    pthread_mutex_init(&self->lock, NULL);
    self->transform =
        (lr_transform){ .ops = lr_program_reads_headers(program) ? &learning_ops : &plain_ops,
                        .output_count = 1,
                        .schemas = &self->schema,
                        .hint = lr_program_hint(program) };
    self->is_profiled = is_profiled;
    self->findings.program = program;
    self->findings.steps = LR_NEW_ARRAY(&self->arena, lr_step_tally, program->step_count);

    lr_status status = self->findings.steps ? LR_OK : LR_NOMEM;
    const lr_text json = schema_json.length > 0 ? schema_json : program->schema;
    if (status == LR_OK && json.length > 0)
        status = lr_schema_parse(&self->arena, json, &self->schema, fault);
    if (status == LR_OK)
        *out = &self->transform;
    else
        free_recipe(&self->transform);
    return status;
}

const lr_recipe_findings *lr_recipe_findings_of(const lr_transform *transform)
{
    return transform->ops->free == free_recipe ? &((const recipe *)transform)->findings : NULL;
}
