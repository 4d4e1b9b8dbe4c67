/* Gathers the rows of parcels into requests, and has threads ("lanes") send them until each row is
 * stored or refused. Requests grow with the backlog; lanes are added while it waits, and retire
 * when they idle. */
#ifndef LR_CONNECTORS_GOOGLE_DISPATCHER_H
#define LR_CONNECTORS_GOOGLE_DISPATCHER_H

#include "runtime/connectors/google/service.h"
#include "runtime/engine/sink.h"

enum { LR_MOST_LANES = 16 };

typedef struct lr_item {
    lr_text bytes;
    const lr_message *message; /* that the row came from, or NULL */
    uint32_t ordinal;          /* among the rows of its record */
    uint64_t serial;           /* among all rows */
    bool is_settled;           /* set when it is stored but others of the request are not */
    struct lr_consignment *consignment;
    size_t row;
} lr_item;

typedef struct lr_request {
    lr_item *items;
    size_t count;
    struct lr_dispatcher *dispatcher;
} lr_request;

/* The row can never be stored. An index out of range is ignored. */
void lr_request_refuse(lr_request *request, uint64_t index, const char *reason);

typedef struct lr_carrier {
    size_t most_rows;      /* in a request */
    size_t usual_bytes;    /* a request takes no more rows once it has this many */
    size_t most_row_bytes; /* a larger row is refused */
    int64_t linger_ms;     /* how long rows wait for company */
    size_t lane_size;      /* bytes of state for each lane, which start as zero */

    /* One attempt. LR_OK: every row that was not refused is stored. LR_AGAIN: those that are not
     * settled are sent again, at once if any was settled, else after a pause. */
    lr_status (*send)(lr_sink *sink, void *lane, lr_request *request, lr_fault *fault);
    void (*release_lane)(void *lane);
} lr_carrier;

typedef struct lr_dispatcher lr_dispatcher;

/* The arguments must outlive it. It counts the sink's `requests`. */
lr_dispatcher *lr_dispatcher_new(const lr_carrier *carrier, lr_sink *sink, lr_service *service,
                                 uint32_t most_lanes);

/* As for a sink. */
void lr_dispatcher_write(lr_dispatcher *dispatcher, lr_parcel *parcel);
void lr_dispatcher_flush(lr_dispatcher *dispatcher);

/* Raises the service's latch, and gives up on any parcels that are out. */
void lr_dispatcher_free(lr_dispatcher *dispatcher);

#endif
