/* Reads a script's object as a row. */
#pragma once

#include "runtime/data/row.h"
#include "runtime/js/engine.h"

/* Takes each field of the record by name, as it is stored (see stored.h). A number is cut to fit an
 * integer, and nothing else is converted. Without a record, the object is read as its JSON would
 * be. This is work for lr_js_run, and starts and ends outside a critical section. */
lr_status lr_js_read_row(lr_js_engine *engine, lr_context *cx, const lr_schema *record,
                         JSValue object, lr_row *out);
