/* What a recipe makes of a sample, even while the recipe has errors. */
#include "runtime/text/charset.h"
#include "server/diagnostics.h"
#include "server/workbench/draft.h"
#include "server/workbench/grid.h"
#include "server/workbench/handlers.h"

enum { MAX_RECORDS = 10000, MAX_ROWS = 20000, MAX_REJECTIONS = 200, MAX_MS = 2000, MAX_TRIES = 3 };
#define NO_ERROR UINT32_MAX

typedef struct preview {
    lr_draft *draft;
    lr_context *cx;
    lr_grid *grid;
    json_t *reply;
    json_t *rejections;
    json_t *rejected_by_line;
    uint32_t first_error;
    bool needs_resource; /* before that error */
    bool is_cut;         /* the trial stops before the line that was asked for */
} preview;

static lr_status put(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0 ? LR_OK : LR_NOMEM;
}

/* ---- The recipe ---- */

/* The offset of the first error, or NO_ERROR. */
static uint32_t first_error(const lr_diagnostics *diagnostics)
{
    uint32_t offset = NO_ERROR;
    for (size_t i = 0; i < diagnostics->count; i++) {
        const lr_diagnostic *item = &diagnostics->items[i];
        if (item->severity == LR_SEVERITY_ERROR && item->symptom.span.start < offset)
            offset = item->symptom.span.start;
    }
    return offset;
}

/* Leaves only the whole lines before an offset, and gives their number. */
static uint32_t cut_before(lr_text *text, uint32_t offset)
{
    uint32_t line_count = 0;
    size_t length = 0;
    for (size_t i = 0; i < offset && i < text->length; i++) {
        if (text->data[i] == '\n') {
            line_count++;
            length = i + 1;
        }
    }
    text->length = length;
    return line_count;
}

/* Compiles as much of the recipe as can run. A statement of several lines may take a few tries. */
static lr_status compile_start(preview *view, lr_program **out)
{
    lr_sample_run *sample_run = &view->draft->sample_run;
    lr_source_file source = view->draft->recipe;
    for (int tries = 1;; tries++) {
        lr_diagnostics diagnostics = { 0 };
        const lr_status status =
            lr_draft_compile(view->draft, &source, LR_TO_RUN, &diagnostics, out);
        const uint32_t error_offset = first_error(&diagnostics);
        lr_diagnostics_release(&diagnostics);
        if (status != LR_INVALID || tries > MAX_TRIES)
            return status;
        if (tries == 1)
            view->needs_resource = error_offset < view->first_error;
        const uint32_t line_count = cut_before(&source.text, tries < MAX_TRIES ? error_offset : 0);
        if (line_count < sample_run->last_line) {
            sample_run->last_line = line_count;
            view->is_cut = true;
        }
    }
}

static lr_status diagnose(preview *view)
{
    const lr_source_file *recipe = &view->draft->recipe;
    lr_diagnostics diagnostics = { 0 };
    lr_program *program = NULL;
    lr_status status = lr_draft_compile(view->draft, recipe, LR_TO_KEEP, &diagnostics, &program);
    view->first_error = first_error(&diagnostics);
    if (status == LR_OK) {
        /* Lint repeats the compiler's warnings. */
        lr_diagnostics_release(&diagnostics);
        diagnostics = (lr_diagnostics){ 0 };
        status = lr_draft_lint(view->draft, &diagnostics);
    }
    if (status != LR_NOMEM)
        status = put(view->reply, "diagnostics", lr_diagnostics_json(&diagnostics, recipe));
    lr_program_free(program);
    lr_diagnostics_release(&diagnostics);
    return status;
}

/* ---- The records ---- */

static lr_status note_rejection(preview *view, const lr_error *error)
{
    lr_context_next_record(view->cx);
    const char *line = lr_arena_printf(&view->cx->arena, "%u", (unsigned)error->line);
    if (!line)
        return LR_NOMEM;
    const json_int_t count = json_integer_value(json_object_get(view->rejected_by_line, line));
    LR_TRY(put(view->rejected_by_line, line, json_integer(count + 1)));
    if (json_array_size(view->rejections) == MAX_REJECTIONS)
        return LR_OK;
    lr_text input;
    LR_TRY(lr_utf8_decode(view->cx, error->record->bytes, &input));
    json_t *item =
        json_pack("{sI sI ss? si ss so}", "record", (json_int_t)error->position, "line",
                  (json_int_t)error->line, "directive", error->directive, "code", (int)error->code,
                  "message", error->message, "input", lr_grid_text(input));
    return json_array_append_new(view->rejections, item) == 0 ? LR_OK : LR_NOMEM;
}

static lr_status take_record(void *user, const lr_batch *batch, const lr_outcome *outcome)
{
    preview *view = user;
    if (outcome->rejection_count > 0) {
        const lr_error error = lr_outcome_error(outcome, batch, 0);
        return note_rejection(view, &error);
    }
    const lr_chunk chunk = lr_packed_chunk(outcome->outputs, batch);
    for (size_t i = 0; i < chunk.row_count; i++)
        LR_TRY(lr_grid_add(view->grid, lr_chunk_row(&chunk, i)));
    return LR_OK;
}

static lr_status describe_result(const preview *view, const lr_sample_result *result)
{
    const lr_tally *tally = &result->tally;
    const lr_text format = lr_input_format_name(result->format);
    LR_TRY(put(view->reply, "from", json_stringn(format.data, format.length)));
    LR_TRY(put(view->reply, "partial", json_boolean(result->is_partial)));
    LR_TRY(
        put(view->reply, "counts",
            json_pack("{sI sI sI sI sI}", "read", (json_int_t)tally->read, "emitted",
                      (json_int_t)tally->emitted, "filtered", (json_int_t)tally->filtered,
                      "rejected", (json_int_t)tally->rejected, "rows", (json_int_t)tally->rows)));
    LR_TRY(put(view->reply, "rejections", json_incref(view->rejections)));
    LR_TRY(put(view->reply, "rejected_by_line", json_incref(view->rejected_by_line)));
    return lr_grid_describe(view->grid, view->reply);
}

static lr_status try_sample(preview *view, lr_program *program)
{
    lr_sample_run sample_run = view->draft->sample_run;
    sample_run.max_records = MAX_RECORDS;
    sample_run.max_rows = MAX_ROWS;
    sample_run.max_ms = MAX_MS;
    sample_run.output.encoder = &lr_grid_encoder;
    sample_run.take = take_record;
    sample_run.user = view;
    lr_sample_result result;
    lr_fault fault;
    const lr_status status = lr_run_sample(&sample_run, program, &result, &fault);
    if (status == LR_NOMEM)
        return status;
    if (status != LR_OK)
        LR_TRY(put(view->reply, "failure", json_string(fault.message)));
    return describe_result(view, &result);
}

static lr_status fill(preview *view)
{
    LR_TRY(diagnose(view));
    lr_program *program = NULL;
    LR_TRY(compile_start(view, &program));
    const lr_status status = try_sample(view, program);
    lr_program_free(program);
    if (status != LR_OK || !view->is_cut)
        return status;
    return put(view->reply, "stopped",
               json_pack("{sI ss}", "before_line",
                         (json_int_t)view->draft->sample_run.last_line + 1, "reason",
                         view->needs_resource ? "resource" : "error"));
}

static void reply_with_preview(lr_draft *draft)
{
    preview view = { .draft = draft,
                     .cx = lr_context_new(draft->sample_run.limits),
                     .grid = lr_grid_new(),
                     .reply = json_object(),
                     .rejections = json_array(),
                     .rejected_by_line = json_object() };
    if (view.cx && view.grid && fill(&view) == LR_OK)
        lr_reply_json(draft->request, LR_REPLY_OK, json_incref(view.reply));
    json_decref(view.rejected_by_line);
    json_decref(view.rejections);
    json_decref(view.reply);
    lr_grid_free(view.grid);
    lr_context_free(view.cx);
}

void lr_workbench_preview(lr_request *request)
{
    lr_draft_handle(request, reply_with_preview);
}
