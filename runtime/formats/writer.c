#include "runtime/formats/writer.h"

#include "runtime/base/vector.h"
#include "runtime/json/print.h"

#include <stdlib.h>

enum { SAMPLE_BYTES = 32 << 20, BLOCK_BYTES = 1 << 20 };

static const lr_schema *declared_columns(const lr_writer *writer)
{
    return writer->options.schema ? writer->options.schema : writer->options.columns;
}

/* ---- Encoding ---- */

static void tell_of_omission(lr_writer *writer, lr_text name)
{
    if (!writer->options.notice || atomic_exchange(&writer->has_omitted, true))
        return;
    lr_fault message;
    lr_fault_set(&message, LR_FAULT_FAILED,
                 "column `%.*s` came after the first rows had settled the output's columns. It and "
                 "its like are left out, since each only repeats part of another column; to keep "
                 "one, name it in the recipe or in --schema",
                 LR_SHOW(name));
    writer->options.notice(writer->options.notice_user, message.message);
}

/* Gives LR_REJECT, and leaves the fault alone, unless the row has columns that the output lacks and
 * all of them are redundant. */
static lr_status omit_redundant_columns(lr_writer *writer, lr_context *cx, const lr_row *row,
                                        lr_row *out)
{
    const lr_match *match = lr_match_columns(cx, writer->columns, LR_MATCH_NEAREST, row->shape);
    if (!match)
        return LR_NOMEM;
    if (match->extra_count == 0)
        return LR_REJECT;
    for (uint32_t i = 0; i < match->extra_count; i++)
        if (!lr_schema_inference_is_redundant(writer->inference,
                                              lr_row_name(row, match->extras[i])))
            return LR_REJECT;
    tell_of_omission(writer, lr_row_name(row, match->extras[0]));
    return lr_match_row(cx, writer->columns, row, out);
}

static lr_status encode(const lr_encoder *encoder, lr_context *cx, const lr_row *row,
                        lr_buffer *out)
{
    lr_writer *writer = (lr_writer *)encoder->settings;
    const size_t start = out->length;
    lr_status status = writer->ops->encode(writer, cx, row, out);
    if (LR_LIKELY(status != LR_REJECT) || cx->fault.code == LR_FAULT_LIMIT)
        return status;
    if (declared_columns(writer))
        return lr_reject_as(cx, LR_FAULT_OUTPUT_REFUSED, "%s", cx->fault.message);
    out->length = start;
    lr_row narrower;
    status = omit_redundant_columns(writer, cx, row, &narrower);
    if (status == LR_OK)
        status = writer->ops->encode(writer, cx, &narrower, out);
    if (status != LR_REJECT || cx->fault.code == LR_FAULT_LIMIT)
        return status;
    return lr_reject_as(cx, LR_FAULT_OUTPUT_REFUSED,
                        "%s; the first rows settled the output's columns, unless --schema does",
                        cx->fault.message);
}

lr_status lr_writer_cells(const lr_writer *writer, lr_context *cx, const lr_row *row,
                          const lr_value **out)
{
    *out = row->cells;
    if (writer->options.schema)
        return LR_OK;
    const lr_match *match = lr_match_columns(cx, writer->columns, LR_MATCH_NEAREST, row->shape);
    if (!match)
        return LR_NOMEM;
    if (match->shape == row->shape)
        return LR_OK;
    if (match->extra_count > 0)
        return lr_reject(cx, "the header has no place for column `%.*s`",
                         LR_SHOW(lr_row_name(row, match->extras[0])));
    lr_value *cells = lr_arena_alloc(&cx->arena, writer->columns->count * sizeof *cells);
    if (!(*out = cells))
        return LR_NOMEM;
    for (uint32_t i = 0; i < writer->columns->count; i++)
        cells[i] = match->slots[i] == LR_MISSING ? lr_null() : row->cells[match->slots[i]];
    return LR_OK;
}

const lr_encoder *lr_writer_encoder(const lr_writer *writer)
{
    return &writer->encoder;
}

/* ---- Choosing the columns ---- */

/* Each held row has already kept to the limits by itself. */
static void lift_limits(lr_context *cx)
{
    cx->steps_left = UINT64_MAX;
    cx->arena.limit = 0;
}

lr_status lr_writer_held_row(lr_writer *writer, size_t index, lr_row *out)
{
    lr_context_next_record(writer->row_cx);
    lift_limits(writer->row_cx);
    return lr_row_transfer(writer->cx, &writer->held[index], writer->row_cx, out);
}

static lr_status encode_block(lr_writer *writer, size_t *next, lr_buffer *block)
{
    const size_t first = *next;
    lr_buffer_clear(block);
    for (; *next < writer->held_count && block->length < BLOCK_BYTES; ++*next) {
        lr_row row;
        LR_TRY(lr_writer_held_row(writer, *next, &row));
        LR_TRY(writer->ops->encode(writer, writer->row_cx, &row, block));
    }
    if (writer->ops->open_block)
        writer->ops->open_block(*next - first, block->length, &writer->backlog);
    lr_buffer_text(&writer->backlog, lr_buffer_view(block));
    lr_buffer_text(&writer->backlog, writer->block_end);
    return lr_buffer_status(&writer->backlog);
}

/* The held rows after the first `written_count` are only there to be looked at. */
static lr_status begin_output(lr_writer *writer, lr_sample_kind kind, size_t written_count,
                              lr_fault *fault)
{
    writer->columns = declared_columns(writer);
    if (!writer->columns)
        LR_TRY(lr_schema_inference_result(writer->inference, kind, &writer->columns));
    lr_buffer block = { 0 };
    lr_status status = writer->ops->begin(writer);
    writer->held_count = written_count;
    for (size_t next = 0; status == LR_OK && next < writer->held_count;)
        status = encode_block(writer, &next, &block);
    lr_buffer_release(&block);
    if (status == LR_REJECT)
        return lr_fail(fault, LR_IO, "cannot start the output: %s", writer->row_cx->fault.message);
    atomic_store(&writer->has_columns, status == LR_OK);
    return status;
}

static lr_status choose_columns(lr_writer *writer, lr_sample_kind kind, lr_fault *fault)
{
    return begin_output(writer, kind, writer->held_count, fault);
}

lr_schema_inference *lr_writer_inference(const lr_writer *writer)
{
    return declared_columns(writer) ? NULL : writer->inference;
}

bool lr_writer_has_columns(const lr_writer *writer)
{
    return atomic_load(&writer->has_columns);
}

lr_status lr_writer_choose_columns(lr_writer *writer, bool has_ended, lr_fault *fault)
{
    if (lr_writer_has_columns(writer) || writer->held_count == 0)
        return LR_OK;
    return choose_columns(writer, has_ended ? LR_ALL_ROWS : LR_FIRST_ROWS, fault);
}

/* A row that is held counts as written, so whatever could fail later is tried now. */
static lr_status examine(lr_writer *writer, lr_context *cx, const lr_row *rows, uint32_t count)
{
    lr_buffer json = lr_scratch(cx);
    for (uint32_t i = 0; i < count; i++) {
        json.length = 0;
        LR_TRY(lr_json_write_row(cx, &rows[i], &json));
    }
    for (uint32_t i = 0; !declared_columns(writer) && i < count; i++)
        LR_TRY(lr_schema_inference_add(writer->inference, cx, &rows[i]));
    return LR_OK;
}

static lr_status keep(lr_writer *writer, lr_context *cx, const lr_row *row)
{
    LR_TRY(LR_RESERVE(&writer->cx->arena, writer->held, writer->held_count, writer->held_capacity));
    return lr_row_transfer(cx, row, writer->cx, &writer->held[writer->held_count++]);
}

/* Adds all the rows to what is known of the columns, and holds the first `kept_count`. */
static lr_status sample(lr_writer *writer, lr_context *cx, const lr_row *rows, uint32_t count,
                        uint32_t kept_count)
{
    const size_t held_before = writer->held_count;
    lr_status status = examine(writer, cx, rows, count);
    for (uint32_t i = 0; status == LR_OK && i < kept_count; i++)
        status = keep(writer, cx, &rows[i]);
    if (status != LR_OK)
        writer->held_count = held_before;
    return status;
}

lr_status lr_writer_hold(lr_writer *writer, lr_context *cx, const lr_row *rows, uint32_t count)
{
    LR_TRY(sample(writer, cx, rows, count, count));
    const bool is_enough =
        writer->held_count >= LR_SAMPLE_ROWS || writer->cx->arena.held >= SAMPLE_BYTES;
    return is_enough ? choose_columns(writer, LR_FIRST_ROWS, &cx->fault) : LR_OK;
}

/* How many of the rows it takes to pass that many bytes as JSON; more than `count` if they do not.
 */
static uint32_t count_until(lr_context *cx, const lr_row *rows, uint32_t count, size_t bytes)
{
    lr_buffer json = lr_scratch(cx);
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        json.length = 0;
        if (lr_json_write_row(cx, &rows[i], &json) != LR_OK)
            break;
        total += json.length;
        if (total > bytes)
            return i + 1;
    }
    return count + 1;
}

lr_status lr_writer_preview(lr_writer *writer, lr_context *cx, const lr_row *rows, uint32_t count)
{
    const size_t held_before = writer->held_count;
    const size_t max_bytes = held_before + count >= LR_SAMPLE_ROWS ? BLOCK_BYTES : SAMPLE_BYTES;
    const uint32_t shown_count = count_until(cx, rows, count, max_bytes);
    if (shown_count >= count)
        return LR_OK;
    LR_TRY(sample(writer, cx, rows, count, shown_count));
    return begin_output(writer, LR_FIRST_ROWS, held_before, &cx->fault);
}

/* ---- Framing ---- */

static void start_frame(lr_writer *writer)
{
    lr_buffer_clear(&writer->frame);
    if (writer->has_begun)
        return;
    lr_buffer_text(&writer->frame, lr_buffer_view(&writer->head));
    lr_buffer_text(&writer->frame, lr_buffer_view(&writer->backlog));
    lr_buffer_release(&writer->backlog);
    writer->backlog = (lr_buffer){ 0 };
    writer->has_begun = true;
}

lr_status lr_writer_frame(lr_writer *writer, size_t row_count, size_t byte_count, lr_frame *out)
{
    *out = (lr_frame){ LR_TEXT(""), LR_TEXT("") };
    if (!lr_writer_has_columns(writer))
        return LR_OK;
    start_frame(writer);
    if (writer->ops->open_block && row_count > 0) {
        writer->ops->open_block(row_count, byte_count, &writer->frame);
        out->after = writer->block_end;
    }
    out->before = lr_buffer_view(&writer->frame);
    return lr_buffer_status(&writer->frame);
}

lr_status lr_writer_finish(lr_writer *writer, lr_text *out, lr_fault *fault)
{
    if (!lr_writer_has_columns(writer))
        LR_TRY(choose_columns(writer, LR_ALL_ROWS, fault));
    start_frame(writer);
    writer->has_begun = false;
    *out = lr_buffer_view(&writer->frame);
    return lr_buffer_status(&writer->frame);
}

/* ---- Making ---- */

static lr_status prepare(lr_writer *writer, lr_fault *fault)
{
    writer->cx = lr_context_new(writer->options.limits);
    writer->row_cx = lr_context_new(writer->options.limits);
    writer->inference = lr_schema_inference_new();
    if (!writer->cx || !writer->row_cx || !writer->inference)
        return LR_NOMEM;
    lift_limits(writer->cx);
    return declared_columns(writer) && !writer->ops->always_samples
               ? choose_columns(writer, LR_ALL_ROWS, fault)
               : LR_OK;
}

lr_status lr_writer_new(const lr_output_format *format, const lr_writer_options *options,
                        lr_writer **out, lr_fault *fault)
{
    lr_writer *writer = calloc(1, sizeof *writer);
    if (!(*out = writer))
        return LR_NOMEM;
    const bool has_other_delimiter = format->ops->delimiter && options->delimiter.length > 0;
    writer->ops = has_other_delimiter ? &lr_delimited_ops : format->ops;
    writer->options = *options;
    writer->encoder = (lr_encoder){ .settings = writer, .encode = encode };
    const lr_status status = prepare(writer, fault);
    if (status != LR_OK) {
        lr_writer_free(writer);
        *out = NULL;
    }
    return status;
}

void lr_writer_free(lr_writer *writer)
{
    if (!writer)
        return;
    lr_context_free(writer->cx);
    lr_context_free(writer->row_cx);
    lr_schema_inference_free(writer->inference);
    lr_buffer_release(&writer->head);
    lr_buffer_release(&writer->backlog);
    lr_buffer_release(&writer->frame);
    free(writer);
}
