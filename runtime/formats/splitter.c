#include "runtime/formats/splitter.h"
#include "runtime/formats/csv/dialect.h"
#include <unicode/utf8.h>

lr_context *lr_framer_context(lr_framer *framer)
{
    if (framer->cx) {
        lr_context_next_record(framer->cx);
        return framer->cx;
    }
    lr_limits limits = *framer->read_options.limits;
    limits.record_memory = lr_default_limits.record_memory;
    framer->cx = lr_context_new(&limits);
    return framer->cx;
}

lr_status lr_framer_renew_origin(lr_framer *framer, lr_input_format format, lr_text delimiter)
{
    lr_origin *fresh = lr_origin_new(framer->origin->name, format);
    if (!fresh)
        return LR_NOMEM;
    fresh->had_mark = framer->origin->had_mark;
    const lr_status status = lr_origin_set_delimiter(fresh, &framer->read_options, delimiter);
    lr_origin_drop(framer->origin);
    framer->origin = fresh;
    return status;
}

static void keep_sample(lr_framer *framer, size_t end)
{
    const uint8_t *record = (const uint8_t *)framer->text.data + framer->start;
    size_t length = end - framer->start;
    if (length > LR_SAMPLE_BYTES) {
        length = LR_SAMPLE_BYTES;
        while (length > LR_SAMPLE_BYTES - U8_MAX_LENGTH && U8_IS_TRAIL(record[length]))
            length--;
    }
    memcpy(framer->sample, record, length);
    framer->sample_length = length;
}

void lr_framer_drop_if_oversized(lr_framer *framer)
{
    const size_t settled = framer->fallback > 0 ? lr_framer_fallback(framer) : framer->scanned;
    const size_t held = settled - framer->start;
    const uint64_t allowed = framer->dropped_bytes > 0 ? 0 : framer->max_bytes;
    if (held <= allowed + LR_LOOK_BEHIND_BYTES)
        return;
    if (framer->dropped_bytes == 0)
        keep_sample(framer, settled);
    framer->dropped_bytes += held - LR_LOOK_BEHIND_BYTES;
    framer->start = settled - LR_LOOK_BEHIND_BYTES;
}

lr_status lr_framer_cut_oversized(lr_framer *framer, lr_batch *batch, size_t end)
{
    if (framer->dropped_bytes == 0)
        keep_sample(framer, end);
    lr_fault fault;
    lr_limit_describe(framer->read_options.limits, framer->limit, &fault);
    lr_early_result *early_result = lr_batch_early_result(batch, &fault);
    const char *sample =
        lr_arena_copy(&batch->arena, (lr_text){ framer->sample, framer->sample_length });
    if (!early_result || !sample)
        return LR_NOMEM;
    early_result->is_truncated = true;
    early_result->offset = framer->text_offset + framer->start - framer->dropped_bytes;
    early_result->length = framer->dropped_bytes + end - framer->start;
    framer->dropped_bytes = 0;
    return lr_batch_add(batch, (lr_record){ .bytes = { sample, framer->sample_length },
                                            .early_result = early_result });
}
