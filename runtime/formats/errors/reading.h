/* How an error record says its input was read, and how a replay reads it so again. An option that
 * the replay is given replaces the recorded one. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/formats/framer.h"
#include "runtime/json/tree.h"

/* Adds the members for the origin's options that are not the defaults. */
lr_status lr_add_reading_options(lr_context *cx, const lr_origin *origin, lr_row *error);

/* Gives LR_USAGE for an option that cannot apply to records which are already cut. */
lr_status lr_check_replay_options(const lr_read_options *read_options, lr_fault *fault);

/* Error records that agree in this can share an origin. */
lr_status lr_describe_reading(lr_context *cx, const lr_json *error, lr_text *out);

/* Gives the framer that origin. Rejects an error record whose members make no sense, and gives
 * LR_USAGE if the replay's options do not suit it. */
lr_status lr_adopt_reading(lr_framer *framer, lr_context *cx, const lr_json *error,
                           lr_fault *fault);
