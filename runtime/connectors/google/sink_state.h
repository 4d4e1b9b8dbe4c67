/* What the sinks for Google's services have in common. Each one's struct starts with this. */
#pragma once

#include "runtime/base/spill_buffer.h"
#include "runtime/connectors/google/dispatcher.h"
#include "runtime/connectors/google/upload.h"
#include "runtime/connectors/rolling.h"

enum { LR_RUN_ID_SIZE = 33 };

/* A sink either sends rows as they come, through a dispatcher or a roller, or spools them all for
 * one upload at the end, which then appears whole or not at all. */
typedef struct lr_google_sink {
    lr_sink sink;
    lr_arena arena;
    lr_service service;
    char run_id[LR_RUN_ID_SIZE]; /* random, in hexadecimal */
    lr_dispatcher *dispatcher;
    lr_roller *roller;

    lr_spill_buffer spool;
    lr_status (*spool_chunk)(struct lr_google_sink *common, lr_chunk *chunk, lr_fault *fault);
    lr_status (*seal_spool)(struct lr_google_sink *common, lr_fault *fault); /* optional */
    lr_status (*upload_spool)(struct lr_google_sink *common, lr_fault *fault);

    void (*release)(
        struct lr_google_sink *common); /* optional: frees what the rest of the struct holds */
} lr_google_sink;

/* Allocates `size` zeroed bytes for a sink, which `set_up` fills in. */
lr_status lr_google_sink_open(size_t size,
                              lr_status (*set_up)(lr_google_sink *, const char *,
                                                  const lr_sink_options *, lr_fault *),
                              const char *address, const lr_sink_options *options, lr_sink **out,
                              lr_fault *fault);

lr_status lr_google_sink_dispatch(lr_google_sink *common, const lr_transport *transport,
                                  uint32_t max_senders);

/* For a service that takes each row by itself: refuses a format that has a header. */
lr_status lr_google_sink_use_lines(lr_google_sink *common, const lr_sink_options *options,
                                   lr_fault *fault);
