#include "cli/common/lint_inputs.h"

#include "cli/common/session.h"
#include "runtime/engine/recipe.h"
#include "runtime/formats/decode.h"

enum { MAX_SAMPLED = 10000, TIMEOUT_MS = 1000 };

enum { INPUT_SCHEMA, SAMPLE };
const lr_option lr_lint_input_options[] = {
    [INPUT_SCHEMA] = { "--input-schema", 0, "FILE", "The Avro or BigQuery schema of the input" },
    [SAMPLE] = { "--sample", 0, "FILE", "Learn the columns from the first records of this input" },
    { NULL },
};

static lr_exit load_schema(lr_loader *loader, const char *path, const lr_schema **out)
{
    lr_source_file file;
    const lr_exit loaded = path ? lr_load_source(loader, path, &file) : LR_EXIT_DONE;
    if (!path || loaded != LR_EXIT_DONE)
        return loaded;
    lr_fault fault;
    const lr_status status = lr_schema_parse(&loader->arena, file.text, out, &fault);
    if (status == LR_INVALID)
        lr_fault_set(&fault, LR_FAULT_FAILED, "%s: %s", file.name, fault.message);
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, &fault);
}

lr_exit lr_lint_inputs_init(lr_lint_inputs *inputs, const lr_command_line *line,
                            const char *output_path)
{
    *inputs =
        (lr_lint_inputs){ .sample_path = lr_option_value(line, &lr_lint_input_options[SAMPLE]) };
    lr_loader *loader = &inputs->loader;
    lr_session session;
    lr_exit status = lr_loader_init(loader, line);
    loader->environment.only_checking = true;
    if (status == LR_EXIT_DONE)
        status = lr_session_init(&session, line);
    if (status != LR_EXIT_DONE)
        return status;
    inputs->read_options = session.route.source.read_options;
    inputs->read_options.limits = &loader->limits;

    const lr_scheme *scheme = inputs->sample_path ? lr_scheme_of(inputs->sample_path) : NULL;
    if (scheme && scheme->is_queue)
        return lr_usage_error(line,
                              "a queue cannot be a sample; `lariat copy` some of it to a file");
    status = load_schema(loader, lr_option_value(line, &lr_lint_input_options[INPUT_SCHEMA]),
                         &inputs->input);
    return status == LR_EXIT_DONE ? load_schema(loader, output_path, &inputs->output) : status;
}

typedef struct sampling {
    lr_sample *sample;
    lr_context *cx;
    size_t seen;
    size_t readable;
    lr_fault problem; /* about the last record that was not */
} sampling;

static lr_status sample_batch(sampling *s, const lr_batch *batch)
{
    lr_decoder decoder = lr_decoder_for(s->cx, batch, false);
    for (size_t i = 0; i < batch->count && s->seen < MAX_SAMPLED; i++, s->seen++) {
        lr_context_next_record(s->cx);
        lr_row row;
        const lr_status status = lr_decode(&decoder, &batch->records[i], &row);
        if (status == LR_NOMEM)
            return status;
        if (status == LR_REJECT)
            s->problem = s->cx->fault;
        if (status == LR_OK)
            LR_TRY(lr_sample_add(s->sample, s->cx, &row));
        s->readable += status == LR_OK;
    }
    return LR_OK;
}

static lr_status sample_source(sampling *s, lr_source *source, lr_fault *fault)
{
    lr_batch batch = { 0 };
    lr_status status = LR_OK;
    while (status == LR_OK && s->seen < MAX_SAMPLED) {
        status = source->ops->read(source, &batch, TIMEOUT_MS, fault);
        if (status == LR_OK && batch.count > 0)
            status = sample_batch(s, &batch);
        lr_batch_clear(&batch);
    }
    lr_batch_release(&batch);
    return status == LR_END ? LR_OK : status;
}

static lr_status read_sample(const lr_lint_inputs *inputs, lr_sample *sample, lr_fault *fault)
{
    lr_source_options options = { .read_options = inputs->read_options };
    options.read_options.hint = lr_program_hint(lr_sample_program(sample));
    lr_source *source = NULL;
    LR_TRY(lr_source_open(&inputs->sample_path, 1, &options, &source, fault));
    sampling s = { sample, lr_context_new(options.read_options.limits),
                   .problem.message = "it is empty" };
    lr_status status = s.cx ? sample_source(&s, source, fault) : LR_NOMEM;
    lr_sample_finish(sample);
    lr_context_free(s.cx);
    if (status == LR_OK && s.readable == 0)
        status = lr_fail(fault, LR_IO, "the sample %s has no record to learn from: %s",
                         inputs->sample_path, s.problem.message);
    lr_fault ignored;
    (void)source->ops->close(source, &ignored);
    return status;
}

lr_exit lr_lint_inputs_apply(const lr_lint_inputs *inputs, const lr_source_file *recipe,
                             lr_stage_context *stage, lr_sample **sample)
{
    *sample = NULL;
    if (stage->is_last && inputs->output)
        stage->setting.output = inputs->output;
    if (stage->is_first && inputs->input)
        stage->setting.input = inputs->input;
    if (!stage->is_first || !inputs->sample_path)
        return LR_EXIT_DONE;
    *sample = lr_sample_new(recipe, &inputs->loader.options);
    stage->setting.sample = *sample;
    lr_fault fault;
    const lr_status status = *sample ? read_sample(inputs, *sample, &fault) : LR_NOMEM;
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, &fault);
}
