#include "runtime/connectors/google/sink_state.h"

#include <inttypes.h>
#include <sys/random.h>

static void write_parcel(lr_sink *sink, lr_parcel *parcel)
{
    lr_outlet *outlet = (lr_outlet *)sink;
    lr_fault fault;
    if (outlet->dispatcher)
        lr_dispatcher_write(outlet->dispatcher, parcel);
    else
        parcel->done(parcel, outlet->spool_parcel(outlet, parcel, &fault), &fault);
}

static void flush(lr_sink *sink)
{
    lr_outlet *outlet = (lr_outlet *)sink;
    if (outlet->dispatcher)
        lr_dispatcher_flush(outlet->dispatcher);
}

static lr_status close_outlet(lr_sink *sink, bool keep, lr_fault *fault)
{
    lr_outlet *outlet = (lr_outlet *)sink;
    const lr_status status =
        keep && !outlet->dispatcher ? outlet->upload_spool(outlet, fault) : LR_OK;
    lr_dispatcher_free(outlet->dispatcher);
    lr_spool_release(&outlet->spool);
    lr_service_release(&outlet->service);
    if (sink->packing.writer)
        lr_writer_free(sink->packing.writer);
    lr_arena_release(&outlet->arena);
    free(outlet);
    return status;
}

lr_status
lr_outlet_open(size_t size,
               lr_status (*set_up)(lr_outlet *, const char *, const lr_sink_options *, lr_fault *),
               const char *address, const lr_sink_options *options, lr_sink **out, lr_fault *fault)
{
    static const lr_sink_ops ops = { .write = write_parcel, .flush = flush, .close = close_outlet };
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0)
        return lr_fail(fault, LR_IO, "the system gives no random numbers");
    lr_outlet *outlet = calloc(1, size);
    if (!outlet)
        return LR_NOMEM;
    outlet->sink.ops = &ops;
    snprintf(outlet->run_id, sizeof outlet->run_id, "%016" PRIx64 "%016" PRIx64, random[0],
             random[1]);
    const lr_status status = set_up(outlet, address, options, fault);
    if (status != LR_OK) {
        (void)close_outlet(&outlet->sink, false, fault);
        return status;
    }
    lr_service_opened(&outlet->service, outlet->dispatcher != NULL);
    *out = &outlet->sink;
    return LR_OK;
}

lr_status lr_outlet_dispatch(lr_outlet *outlet, const lr_carrier *carrier, uint32_t most_lanes)
{
    outlet->sink.is_deferred = true;
    outlet->dispatcher = lr_dispatcher_new(carrier, &outlet->sink, &outlet->service, most_lanes);
    return outlet->dispatcher ? LR_OK : LR_NOMEM;
}

lr_status lr_outlet_pack_lines(lr_outlet *outlet, const lr_sink_options *options, lr_fault *fault)
{
    LR_TRY(lr_packing_for(outlet->service.subject, options, &outlet->sink.packing, fault));
    if (outlet->sink.packing.writer)
        return lr_fail(
            fault, LR_USAGE,
            "%s takes these rows one by one, so not in a format with a header; use --to jsonl",
            outlet->service.subject);
    return LR_OK;
}
