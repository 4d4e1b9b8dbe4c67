/* How the datums of a container file become rows. */
#pragma once

#include "runtime/data/schema/schema.h"
#include "runtime/formats/origin.h"

/* Gives the origin its columns and its reader, from the JSON of the file's schema. `*datum` is that
 * schema, in the origin's arena. Gives LR_INVALID if it is not valid. */
lr_status lr_avro_describe_rows(lr_origin *origin, lr_text json, const lr_schema **datum,
                                lr_fault *fault);
