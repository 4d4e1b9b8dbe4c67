/* The splitter waits for a whole block, unpacks it, and passes over its datums to find where each
 * ends. The workers read their values. A block may fill many batches, so each has a copy of its
 * datums. Nothing marks the end of a datum, so damage that hides one ends the file. */
#include "runtime/formats/avro/framing.h"

#include "runtime/formats/avro/container.h"
#include "runtime/formats/avro/rows.h"
#include "runtime/formats/avro/skip.h"

#include <inttypes.h>
#include <stdlib.h>

/* A block holds many records, so it may be this large however low the limit on one is. */
enum { ALLOWED_BLOCK_BYTES = 128 << 20 };

typedef struct avro_scan {
    lr_avro_header header;
    const lr_schema *datum; /* NULL until the header has come */
    lr_buffer block;
    lr_avro_skipper skipper;
    uint64_t left_in_block;
    uint64_t block_offset; /* in the file */
    uint64_t empty_count;  /* of the datums that took no bytes */
    bool has_failed;       /* the fault is in the framer's context */
} avro_scan;

/* Gives the most bytes that a block may have, and makes that the value of the limit it is from. */
static uint64_t bound_block(lr_limits *limits, lr_limit *limit)
{
    limits->record_bytes = MAX(limits->record_bytes, (uint64_t)ALLOWED_BLOCK_BYTES);
    *limit =
        limits->blob_bytes < limits->record_bytes ? LR_LIMIT_blob_bytes : LR_LIMIT_record_bytes;
    return MIN(limits->blob_bytes, limits->record_bytes);
}

static void consume_to(lr_framer *framer, lr_text rest)
{
    framer->start = framer->scanned = framer->text.length - rest.length;
}

static lr_status reject_at_block(lr_framer *framer, const char *problem)
{
    const avro_scan *scan = framer->state;
    return lr_reject(framer->cx, "at byte %" PRIu64 ", %s", scan->block_offset + 1, problem);
}

static lr_status reject_for_limit(lr_framer *framer, const lr_limits *limits, lr_limit passed,
                                  const char *subject)
{
    lr_context *cx = framer->cx;
    lr_limit_describe(limits, passed, &cx->fault);
    lr_fault_set(&cx->fault, LR_FAULT_LIMIT, "%s %s", subject, cx->fault.message);
    return reject_at_block(framer, cx->fault.message);
}

/* This and the next give LR_AGAIN if they need more bytes. */
static lr_status read_header(lr_framer *framer)
{
    avro_scan *scan = framer->state;
    lr_context *cx = framer->cx;
    lr_text rest = lr_framer_rest(framer);
    const lr_status status = lr_avro_take_header(cx, &rest, &scan->header);
    if (status == LR_AGAIN && (framer->is_complete || rest.length > ALLOWED_BLOCK_BYTES))
        return lr_reject(cx, rest.length == 0 ? "it is empty, but an Avro file has a header"
                                              : "the Avro file's header is cut short or damaged");
    LR_TRY(status);
    const lr_status described =
        lr_avro_describe_rows(framer->origin, scan->header.schema, &scan->datum, &cx->fault);
    LR_TRY(described == LR_INVALID ? LR_REJECT : described);
    consume_to(framer, rest);
    return framer->origin->column_count > cx->limits.columns ? lr_reject_limit(cx, columns) : LR_OK;
}

static lr_status start_block(lr_framer *framer)
{
    avro_scan *scan = framer->state;
    lr_text rest = lr_framer_rest(framer);
    if (rest.length == 0)
        return LR_AGAIN;
    scan->block_offset = framer->text_offset + framer->start;
    lr_limits limits = *framer->read_options.limits;
    lr_limit limit = LR_LIMIT_record_bytes;
    lr_avro_block block;
    const lr_status status = lr_avro_take_block(framer->cx, &scan->header, &rest,
                                                bound_block(&limits, &limit), &scan->block, &block);
    if (status == LR_TOO_LARGE)
        return reject_for_limit(framer, &limits, limit, "a block is damaged, or has");
    if (status == LR_AGAIN && framer->is_complete)
        return reject_at_block(framer, "the Avro file's last block is cut short");
    LR_TRY(status == LR_REJECT ? reject_at_block(framer, framer->cx->fault.message) : status);
    if (!scan->header.codec->codec) {
        lr_buffer_clear(&scan->block);
        lr_buffer_text(&scan->block, block.datums);
    }
    consume_to(framer, rest);
    scan->left_in_block = block.count;
    scan->skipper = lr_avro_skipper_for(lr_buffer_view(&scan->block), &limits);
    return lr_buffer_status(&scan->block);
}

static lr_status reject_datum(lr_framer *framer, lr_status skipped)
{
    const avro_scan *scan = framer->state;
    if (skipped == LR_MISMATCH)
        return reject_at_block(framer, "a block is damaged: it does not follow the schema");
    if (scan->skipper.depth_left == 0)
        return reject_at_block(framer, "a datum is nested deeper than any --max-depth can allow");
    return reject_for_limit(framer, framer->read_options.limits, LR_LIMIT_steps, "a block has");
}

static lr_status cut_datums(lr_framer *framer, lr_batch *batch)
{
    avro_scan *scan = framer->state;
    const lr_limits *limits = framer->read_options.limits;
    const size_t first = batch->count;
    const lr_text all = scan->skipper.rest;
    for (; scan->left_in_block > 0 && !lr_batch_is_full(batch) &&
           all.length - scan->skipper.rest.length < LR_BATCH_BYTES;
         scan->left_in_block--) {
        lr_text datum;
        const lr_status status = lr_avro_skip(&scan->skipper, scan->datum, &datum);
        if (LR_UNLIKELY(status != LR_OK))
            return reject_datum(framer, status);
        if (LR_UNLIKELY(datum.length == 0) && ++scan->empty_count > limits->rows)
            return reject_for_limit(framer, limits, LR_LIMIT_rows, "empty datums would give");
        LR_TRY(lr_batch_add(batch, (lr_record){ datum }));
    }
    if (scan->left_in_block == 0 && scan->skipper.rest.length > 0)
        return reject_at_block(framer, "a block is damaged: it holds more than its count says");
    const char *copy =
        lr_arena_copy(&batch->arena, lr_text_slice(all, 0, all.length - scan->skipper.rest.length));
    for (size_t i = first; copy && i < batch->count; i++)
        batch->records[i].bytes.data = copy + (batch->records[i].bytes.data - all.data);
    return copy ? LR_OK : LR_NOMEM;
}

static lr_status fill_batch(lr_framer *framer, lr_batch *batch)
{
    avro_scan *scan = framer->state;
    if (!scan->datum)
        LR_TRY(read_header(framer));
    for (size_t bytes = 0; !lr_batch_is_full(batch) && bytes < LR_BATCH_BYTES;) {
        if (scan->left_in_block == 0)
            LR_TRY(start_block(framer));
        const size_t count = batch->count;
        bytes += scan->skipper.rest.length;
        const lr_status status = cut_datums(framer, batch);
        if (status != LR_OK) {
            batch->count = count;
            return status;
        }
        bytes -= scan->skipper.rest.length;
    }
    framer->is_backed_up = true;
    return LR_OK;
}

/* A failure would drop the batch, so the records of the sound blocks go out before it. */
static lr_status split_avro(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    avro_scan *scan = framer->state;
    const lr_status status = scan->has_failed ? LR_REJECT : fill_batch(framer, batch);
    if (status != LR_REJECT || batch->count == 0)
        return status == LR_AGAIN ? LR_OK : status;
    scan->has_failed = framer->is_backed_up = true;
    return LR_OK;
}

static void release(void *state)
{
    avro_scan *scan = state;
    lr_buffer_release(&scan->block);
    free(scan);
}

lr_status lr_start_avro(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch, (void)fault;
    if (!lr_framer_context(framer) || !(framer->state = calloc(1, sizeof(avro_scan))))
        return LR_NOMEM;
    framer->release_state = release;
    framer->split = split_avro;
    return LR_OK;
}
