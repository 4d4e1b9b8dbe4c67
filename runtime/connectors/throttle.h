/* A source that gives another's records no faster than a steady rate. */
#pragma once

#include "runtime/engine/source.h"

/* Takes over a source that is not a queue, even if it gives NULL. */
lr_source *lr_throttle(lr_source *inner, double records_per_second);

/* The source inside a throttle; any other itself. */
const lr_source *lr_unthrottled(const lr_source *source);
