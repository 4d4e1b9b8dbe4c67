/* How rows leave a stretch for an operator that the host runs, and how its results come back.
 *
 * Both ways they are JSON objects, whose members docs/library.md lists. The host only compares,
 * picks and adds up members. Keys and rows are bytes that mean nothing to it, so what counts as
 * equal, and which type a result has, is decided by the same code as in `lariat run`. */
#pragma once

#include "runtime/engine/plan.h"
#include "runtime/json/dump.h"
#include "runtime/json/tree.h"

typedef struct lr_exchange {
    lr_operator_opener *open; /* tells which operator this is for */
    const char *kind;

    /* The settings that the host needs, as an object. */
    json_t *(*describe)(const lr_node *node);

    /* Adds to `out` what the host is given for a row, which it may change. */
    lr_status (*give)(lr_context *cx, const lr_node *node, uint32_t input, lr_row *row,
                      lr_row *out);

    /* Appends the packed row for one of the host's results. With LR_REJECT the row is whole, but
     * has failed, and with LR_DROP there is none. LR_MISMATCH means that the result lacks the form
     * that it should have, and LR_IO that the run cannot go on. */
    lr_status (*take)(lr_context *cx, const lr_node *node, const lr_json *result,
                      lr_buffer *packed);

    bool is_run_by_stretch; /* the host only brings each key's rows together */
} lr_exchange;

extern const lr_exchange lr_group_exchange, lr_join_exchange, lr_lookup_exchange;

/* NULL for an operator that no host can run, and the second then says why. */
const lr_exchange *lr_exchange_for(const lr_node *node);
const char *lr_why_no_exchange(const lr_node *node);

/* ---- For the exchanges ---- */

/* Adds what was written to a buffer from lr_scratch. */
lr_status lr_exchange_add(lr_context *cx, lr_row *out, const char *name, const lr_buffer *bytes);

/* Adds a whole packed row, as `row`. */
lr_status lr_exchange_add_row(lr_context *cx, lr_row *out, const lr_row *row);

/* Decodes a JSON string, which may be NULL, to bytes in the context's arena. */
lr_status lr_exchange_bytes(lr_context *cx, const lr_json *base64, lr_text *out);
