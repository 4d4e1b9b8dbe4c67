/* A draft's program file, and all the rows that it makes of its sample. */
#include "runtime/base/clock.h"
#include "server/diagnostics.h"
#include "server/workbench/draft.h"
#include "server/workbench/handlers.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum { MAX_ROWS = 1000000, MAX_BYTES = 64 << 20, MAX_MS = 10000 };

/* NULL once it has replied. */
static lr_program *compile(const lr_draft *draft, bool will_run)
{
    lr_diagnostics diagnostics = { 0 };
    lr_program *program = NULL;
    if (lr_draft_compile(draft, will_run, &diagnostics, &program) == LR_INVALID)
        lr_reply_diagnostics(draft->request,
                             will_run ? "the recipe has errors, or needs a file or a host"
                                      : "the recipe has errors",
                             lr_diagnostics_json(&diagnostics, &draft->recipe));
    lr_diagnostics_release(&diagnostics);
    return program;
}

static void reply_with_program(lr_draft *draft)
{
    lr_program *program = compile(draft, false);
    lr_buffer file = { 0 };
    if (program && lr_program_write(program, &file) == LR_OK)
        lr_reply(draft->request, LR_REPLY_OK, "application/octet-stream", lr_buffer_view(&file));
    lr_buffer_release(&file);
    lr_program_free(program);
}

void lr_workbench_compile(lr_request *request)
{
    lr_draft_handle(request, reply_with_program);
}

typedef struct row_file {
    lr_output output;
    lr_buffer bytes;
    uint64_t max_bytes;
    lr_draft_result result;
} row_file;

/* Gives LR_CANCELLED if the bytes do not fit. */
static lr_status append(row_file *file, lr_text bytes)
{
    if (file->bytes.length + bytes.length > file->max_bytes)
        return LR_CANCELLED;
    lr_buffer_text(&file->bytes, bytes);
    return lr_buffer_status(&file->bytes);
}

static lr_status take_rows(void *user, uint32_t sink, const lr_chunk *rows, lr_fault *fault)
{
    (void)sink;
    row_file *file = user;
    lr_text parts[LR_FRAME_PARTS];
    LR_TRY(lr_output_frame(&file->output, rows, parts, fault));
    for (size_t i = 0; i < LR_COUNT(parts); i++)
        LR_TRY(append(file, parts[i]));
    return LR_OK;
}

static lr_status write_rows(const lr_draft *draft, const lr_output_format *format, row_file *file,
                            lr_fault *fault)
{
    /* A download is likely to be opened in a spreadsheet. */
    const lr_writer_options options = { .limits = draft->read_options.limits,
                                        .escapes_formulas = true,
                                        .null_text = lr_null_text(&draft->read_options) };
    LR_TRY(lr_output_open(format, &options, &file->output, fault));
    const lr_direct_config config = { &file->output,
                                      { .max_rows = MAX_ROWS + 1,
                                        .deadline_ms = lr_monotonic_ms() + MAX_MS },
                                      { take_rows, .user = file } };
    LR_TRY(lr_draft_run(draft, &config, &file->result, fault));
    lr_text last;
    LR_TRY(lr_output_finish(&file->output, &last, fault));
    const lr_status status = append(file, last);
    file->result.is_partial |= status == LR_CANCELLED;
    return file->result.is_partial ? LR_OK : status;
}

static void send_rows(lr_request *request, const lr_output_format *format, const row_file *file)
{
    if (file->result.is_partial) {
        lr_reply_error(request, LR_REPLY_TOO_LARGE,
                       "the rows are too many or too slow to download; use `lariat run`");
        return;
    }
    char rejected[sizeof "18446744073709551615"];
    (void)snprintf(rejected, sizeof rejected, "%" PRIu64,
                   file->result.tally.rejected + file->result.tally.rejected_rows);
    lr_reply(request, LR_REPLY_OK, format->media_type, lr_buffer_view(&file->bytes));
    lr_reply_header(request, "Lariat-Rejected", rejected);
}

static void reply_with_rows(lr_draft *draft)
{
    const lr_output_format *format = lr_output_format_named(draft->to);
    if (!format) {
        lr_reply_error(draft->request, LR_REPLY_BAD_REQUEST, "`to` is one of %s",
                       LR_OUTPUT_FORMAT_CHOICES);
        return;
    }
    lr_program *program = compile(draft, true);
    if (!program)
        return;
    lr_program_free(program);
    row_file file = { .max_bytes = MIN(MAX_BYTES, lr_request_max_reply(draft->request)) };
    lr_fault fault;
    const lr_status status = write_rows(draft, format, &file, &fault);
    if (status == LR_OK)
        send_rows(draft->request, format, &file);
    else if (status != LR_NOMEM && status != LR_CANCELLED)
        lr_reply_error(draft->request, LR_REPLY_UNPROCESSABLE, "%s", fault.message);
    lr_buffer_release(&file.bytes);
    lr_output_release(&file.output);
}

void lr_workbench_rows(lr_request *request)
{
    lr_draft_handle(request, reply_with_rows);
}
