#include "tools/test/run_case.h"

#include "runtime/engine/executor.h"
#include "runtime/formats/framer.h"

#include <inttypes.h>

typedef struct trial {
    lr_arena *arena;
    const lr_loaded *loaded;
    lr_framer *framer;
    lr_worker *worker;
    lr_batch batch;
    lr_outcome outcome;
    lr_test_lines *out;
} trial;

/* Messages quote the data, whose line ends must not end the line. */
static lr_status add_line(const trial *t, lr_buffer *line)
{
    LR_TRY(lr_buffer_status(line));
    for (size_t i = 0; i < line->length; i++)
        if ((uint8_t)line->data[i] < ' ')
            line->data[i] = ' ';
    return lr_test_lines_add(t->arena, t->out, lr_text_trim(lr_buffer_view(line)), 0);
}

static lr_status add_rows(const trial *t, uint32_t output)
{
    const lr_chunk rows = lr_packed_chunk(&t->outcome.outputs[output], &t->batch);
    for (size_t i = 0; i < rows.row_count; i++) {
        lr_buffer line = { .arena = t->arena };
        lr_buffer_string(&line, "out");
        if (t->outcome.output_count > 1) {
            lr_buffer_put(&line, ' ');
            for (const char *c = t->loaded->outputs[output].stage; *c; c++)
                lr_buffer_put(&line, (char)(*c == ':' ? '_' : *c));
        }
        lr_buffer_string(&line, ": ");
        lr_buffer_text(&line, lr_chunk_row(&rows, i));
        LR_TRY(add_line(t, &line));
    }
    return LR_OK;
}

static lr_status add_rejection(const trial *t, size_t number)
{
    const lr_error error = lr_outcome_error(&t->outcome, &t->batch, number);
    lr_buffer line = { .arena = t->arena };
    lr_buffer_printf(&line, "rejected: record %" PRIu64 ": ", error.position);
    if (error.stage)
        lr_buffer_printf(&line, "%s: ", error.stage);
    if (error.directive)
        lr_buffer_printf(&line, "%s: ", error.directive);
    lr_buffer_string(&line, error.message);
    return add_line(t, &line);
}

static lr_status run_batch(trial *t, const lr_task *task, lr_fault *fault)
{
    LR_TRY(lr_worker_run(t->worker, task, &t->batch, &t->outcome, fault));
    for (uint32_t i = 0; i < t->outcome.output_count; i++)
        LR_TRY(add_rows(t, i));
    for (size_t i = 0; i < t->outcome.rejection_count; i++)
        LR_TRY(add_rejection(t, i));
    lr_batch_clear(&t->batch);
    return LR_OK;
}

static lr_status run_input(trial *t, lr_text bytes, lr_fault *fault)
{
    const uint32_t count = t->loaded->transform->output_count;
    lr_output *packings = LR_NEW_ARRAY(t->arena, lr_output, count);
    if (!packings)
        return LR_NOMEM;
    for (uint32_t i = 0; i < count; i++)
        packings[i].encoder = &lr_jsonl_encoder;
    for (;;) {
        if (lr_framer_needs_input(t->framer) && bytes.length == 0)
            lr_framer_end(t->framer);
        else if (lr_framer_needs_input(t->framer))
            LR_TRY(lr_framer_push(t->framer, &bytes));
        LR_TRY(lr_framer_next(t->framer, &t->batch, fault));
        LR_TRY(run_batch(t, &(lr_task){ packings }, fault));
    }
}

lr_status lr_run_case(lr_arena *arena, const lr_loaded *loaded, lr_read_options read_options,
                      const lr_source_file *input, lr_test_lines *out, lr_fault *fault)
{
    trial t = { arena, loaded, .out = out };
    read_options.hint = loaded->transform->hint;
    lr_status status = lr_framer_new(&read_options, input->name, &t.framer, fault);
    if (status == LR_OK)
        status = lr_worker_new(loaded->transform, read_options.limits, &t.worker, fault);
    if (status == LR_OK)
        status = run_input(&t, input->text, fault);
    lr_outcome_release(&t.outcome);
    lr_batch_release(&t.batch);
    lr_worker_free(t.worker);
    lr_framer_free(t.framer);
    return status == LR_END ? LR_OK : status;
}
