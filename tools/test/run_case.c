#include "tools/test/run_case.h"

#include <inttypes.h>

typedef struct transcript {
    lr_arena *arena;
    const lr_plan *plan;
    lr_test_lines *out;
} transcript;

/* A colon would end a stage's name within a line. */
static char spelling_of(char c)
{
    return (char)(c == ':' ? '_' : c);
}

bool lr_is_input_of(const lr_test_line *line, const lr_plan *plan, uint32_t source)
{
    if (line->key != LR_KEY_IN && line->key != LR_KEY_INPUT)
        return false;
    if (line->stage.length == 0)
        return plan->sources.count == 1;
    const char *name = plan->sources.items[source]->name;
    size_t at = 0;
    while (at < line->stage.length && spelling_of(name[at]) == line->stage.data[at])
        at++;
    return at == line->stage.length && name[at] == '\0';
}

/* Messages quote the data, whose line ends must not end the line. */
static lr_status add_line(const transcript *self, lr_buffer *line)
{
    LR_TRY(lr_buffer_status(line));
    for (size_t i = 0; i < line->length; i++)
        if ((uint8_t)line->data[i] < ' ')
            line->data[i] = ' ';
    return lr_test_lines_add(self->arena, self->out, lr_text_trim(lr_buffer_view(line)), 0);
}

static lr_status add_rows(void *user, uint32_t sink, const lr_chunk *rows, lr_fault *fault)
{
    (void)fault;
    const transcript *self = user;
    for (size_t i = 0; i < rows->row_count; i++) {
        lr_buffer line = { .arena = self->arena };
        lr_buffer_string(&line, "out");
        if (self->plan->sinks.count > 1) {
            lr_buffer_put(&line, ' ');
            for (const char *c = self->plan->sinks.items[sink]->name; *c; c++)
                lr_buffer_put(&line, spelling_of(*c));
        }
        lr_buffer_string(&line, ": ");
        lr_buffer_text(&line, lr_chunk_row(rows, i));
        LR_TRY(add_line(self, &line));
    }
    return LR_OK;
}

static lr_status add_rejection(void *user, const lr_error *error, lr_text json, lr_fault *fault)
{
    (void)json, (void)fault;
    const transcript *self = user;
    /* Stored `.test` files have one line for each rejected record, however many of its rows fail.
     */
    if (error->earlier_count > 0)
        return LR_OK;
    lr_buffer line = { .arena = self->arena };
    lr_buffer_printf(&line, "rejected: record %" PRIu64 ": ", error->position);
    if (error->stage)
        lr_buffer_printf(&line, "%s: ", error->stage);
    if (error->directive)
        lr_buffer_printf(&line, "%s: ", error->directive);
    lr_buffer_string(&line, error->message);
    return add_line(self, &line);
}

lr_status lr_run_case(lr_arena *arena, const lr_plan *plan, const lr_text_input *inputs,
                      lr_test_lines *out, lr_fault *fault)
{
    lr_output *outputs = LR_NEW_ARRAY(arena, lr_output, plan->sinks.count);
    if (!outputs)
        return LR_NOMEM;
    for (uint32_t i = 0; i < plan->sinks.count; i++)
        outputs[i].encoder = &lr_jsonl_encoder;
    const lr_direct_config config = { outputs, .receiver = { add_rows, add_rejection,
                                                             &(transcript){ arena, plan, out } } };
    return lr_run_texts(plan, &config, inputs, &(lr_tally){ 0 }, fault);
}
