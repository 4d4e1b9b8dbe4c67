#include "cli/common/lint_inputs.h"

#include "cli/common/session.h"
#include "runtime/engine/recipe.h"
#include "runtime/formats/decode.h"

enum { MOST_SAMPLED = 10000, PATIENCE_MS = 1000 };

enum { INPUT_SCHEMA, SAMPLE };
const lr_option lr_knowledge_options[] = {
    [INPUT_SCHEMA] = { "--input-schema", 0, "FILE", "The Avro or BigQuery schema of the input" },
    [SAMPLE] = { "--sample", 0, "FILE", "Learn the columns from the first records of this input" },
    { NULL },
};

static lr_exit load_schema(lr_loader *loader, const char *path, const lr_schema **out)
{
    lr_source file;
    const lr_exit loaded = path ? lr_load_source(loader, path, &file) : LR_EXIT_DONE;
    if (!path || loaded != LR_EXIT_DONE)
        return loaded;
    lr_fault fault;
    const lr_status status = lr_schema_parse(&loader->arena, file.text, out, &fault);
    if (status == LR_INVALID)
        lr_fault_set(&fault, LR_FAULT_FAILED, "%s: %s", file.name, fault.message);
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, &fault);
}

lr_exit lr_knowledge_init(lr_knowledge *knowledge, const lr_command_line *line,
                          const char *output_path)
{
    *knowledge =
        (lr_knowledge){ .sample_path = lr_option_value(line, &lr_knowledge_options[SAMPLE]) };
    lr_loader *loader = &knowledge->loader;
    lr_session session;
    lr_exit status = lr_loader_init(loader, line);
    loader->environment.only_checking = true;
    if (status == LR_EXIT_DONE)
        status = lr_session_init(&session, line);
    if (status != LR_EXIT_DONE)
        return status;
    knowledge->reading = session.route.source.reading;
    knowledge->reading.limits = &loader->limits;

    const lr_scheme *scheme = knowledge->sample_path ? lr_scheme_of(knowledge->sample_path) : NULL;
    if (scheme && scheme->is_queue)
        return lr_usage_error(line,
                              "a queue cannot be a sample; `lariat copy` some of it to a file");
    status = load_schema(loader, lr_option_value(line, &lr_knowledge_options[INPUT_SCHEMA]),
                         &knowledge->input);
    return status == LR_EXIT_DONE ? load_schema(loader, output_path, &knowledge->output) : status;
}

typedef struct sampling {
    lr_sample *sample;
    lr_context *cx;
    size_t seen;
    size_t readable;
    lr_fault complaint; /* about the last record that was not */
} sampling;

static lr_status sample_batch(sampling *s, const lr_batch *batch)
{
    lr_decoder decoder = lr_decoder_for(s->cx, batch, false);
    for (size_t i = 0; i < batch->count && s->seen < MOST_SAMPLED; i++, s->seen++) {
        lr_context_next_record(s->cx);
        lr_row row;
        const lr_status status = lr_decode(&decoder, &batch->records[i], &row);
        if (status == LR_NOMEM)
            return status;
        if (status == LR_REJECT)
            s->complaint = s->cx->fault;
        if (status == LR_OK)
            LR_TRY(lr_sample_add(s->sample, s->cx, &row));
        s->readable += status == LR_OK;
    }
    return LR_OK;
}

static lr_status sample_source(sampling *s, lr_record_source *source, lr_fault *fault)
{
    lr_batch batch = { 0 };
    lr_status status = LR_OK;
    while (status == LR_OK && s->seen < MOST_SAMPLED) {
        status = source->ops->read(source, &batch, PATIENCE_MS, fault);
        if (status == LR_OK && batch.count > 0)
            status = sample_batch(s, &batch);
        lr_batch_clear(&batch);
    }
    lr_batch_release(&batch);
    return status == LR_END ? LR_OK : status;
}

static lr_status read_sample(const lr_knowledge *knowledge, lr_sample *sample, lr_fault *fault)
{
    lr_source_options options = { .reading = knowledge->reading };
    options.reading.wish = lr_program_wish(lr_sample_program(sample));
    lr_record_source *source = NULL;
    LR_TRY(lr_source_open(&knowledge->sample_path, 1, &options, &source, fault));
    sampling s = { sample, lr_context_new(options.reading.limits),
                   .complaint.message = "it is empty" };
    lr_status status = s.cx ? sample_source(&s, source, fault) : LR_NOMEM;
    lr_sample_finish(sample);
    lr_context_free(s.cx);
    if (status == LR_OK && s.readable == 0)
        status = lr_fail(fault, LR_IO, "the sample %s has no record to learn from: %s",
                         knowledge->sample_path, s.complaint.message);
    lr_fault ignored;
    (void)source->ops->close(source, &ignored);
    return status;
}

lr_exit lr_knowledge_apply(const lr_knowledge *knowledge, const lr_source *recipe,
                           lr_wrangling *stage, lr_sample **sample)
{
    *sample = NULL;
    if (stage->is_last && knowledge->output)
        stage->setting.output = knowledge->output;
    if (stage->is_first && knowledge->input)
        stage->setting.input = knowledge->input;
    if (!stage->is_first || !knowledge->sample_path)
        return LR_EXIT_DONE;
    *sample = lr_sample_new(recipe, &knowledge->loader.options);
    stage->setting.sample = *sample;
    lr_fault fault;
    const lr_status status = *sample ? read_sample(knowledge, *sample, &fault) : LR_NOMEM;
    return status == LR_OK ? LR_EXIT_DONE : lr_report_failure(status, &fault);
}
