#include "runtime/connectors/google/sink_state.h"

#include <inttypes.h>

static void write_chunk(lr_sink *sink, lr_chunk *chunk)
{
    lr_google_sink *common = (lr_google_sink *)sink;
    lr_fault fault;
    if (common->dispatcher)
        lr_dispatcher_write(common->dispatcher, chunk);
    else if (common->roller)
        lr_roller_write(common->roller, chunk);
    else
        chunk->done(chunk, common->spool_chunk(common, chunk, &fault), &fault);
}

static void flush(lr_sink *sink)
{
    lr_google_sink *common = (lr_google_sink *)sink;
    if (common->dispatcher)
        lr_dispatcher_flush(common->dispatcher);
    else if (common->roller)
        lr_roller_flush(common->roller);
}

static lr_status seal(lr_sink *sink, lr_fault *fault)
{
    lr_google_sink *common = (lr_google_sink *)sink;
    return common->seal_spool ? common->seal_spool(common, fault) : LR_OK;
}

static lr_status close_sink(lr_sink *sink, bool keep, lr_fault *fault)
{
    lr_google_sink *common = (lr_google_sink *)sink;
    const lr_status status =
        keep && !sink->is_deferred ? common->upload_spool(common, fault) : LR_OK;
    lr_dispatcher_free(common->dispatcher);
    if (common->roller)
        lr_latch_raise(&common->service.cancel);
    lr_roller_free(common->roller);
    if (common->release)
        common->release(common);
    lr_spill_buffer_release(&common->spool);
    lr_service_release(&common->service);
    lr_output_release(&sink->output);
    lr_arena_release(&common->arena);
    free(common);
    return status;
}

lr_status lr_google_sink_open(size_t size,
                              lr_status (*set_up)(lr_google_sink *, const char *,
                                                  const lr_sink_options *, lr_fault *),
                              const char *address, const lr_sink_options *options, lr_sink **out,
                              lr_fault *fault)
{
    static const lr_sink_ops ops = {
        .write = write_chunk, .flush = flush, .seal = seal, .close = close_sink
    };
    uint64_t random[2];
    arc4random_buf(random, sizeof random);
    lr_google_sink *common = calloc(1, size);
    if (!common)
        return LR_NOMEM;
    common->sink.ops = &ops;
    snprintf(common->run_id, sizeof common->run_id, "%016" PRIx64 "%016" PRIx64, random[0],
             random[1]);
    lr_status status = set_up(common, address, options, fault);
    if (status == LR_OK)
        status = lr_service_check_grpc(&common->service, fault);
    if (status != LR_OK) {
        (void)common->sink.ops->close(&common->sink, false, fault);
        return lr_opening_failure(&options->environment, status);
    }
    common->service.sink = &common->sink;
    lr_service_opened(&common->service, common->sink.is_deferred);
    *out = &common->sink;
    return LR_OK;
}

lr_status lr_google_sink_dispatch(lr_google_sink *common, const lr_transport *transport,
                                  uint32_t max_senders)
{
    common->sink.is_deferred = true;
    common->dispatcher = lr_dispatcher_new(transport, &common->sink, &common->service, max_senders);
    return common->dispatcher ? LR_OK : LR_NOMEM;
}

lr_status lr_google_sink_use_lines(lr_google_sink *common, const lr_sink_options *options,
                                   lr_fault *fault)
{
    LR_TRY(lr_output_for("", options, &common->sink.output, fault));
    if (common->sink.output.writer)
        return lr_fail(
            fault, LR_USAGE,
            "%s takes these rows one by one, so not in a format with a header; use --to jsonl",
            common->service.subject);
    return LR_OK;
}
