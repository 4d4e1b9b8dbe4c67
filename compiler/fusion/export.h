/* A Data Fusion pipeline export as it is written: stages, properties and connections, each with its
 * place in the JSON file. */
#pragma once

#include "compiler/diagnostic.h"

/* A JSON value of the file. A string is decoded, and anything else is its JSON text. One that is
 * absent or null is empty, and stands where its stage's name does. */
typedef struct lr_export_text {
    lr_text text;            /* with a NUL after it */
    lr_span span;            /* in the file, with any quotes */
    const uint32_t *origins; /* in the file, of each byte and of the end; NULL if absent */
} lr_export_text;

typedef struct lr_export_property {
    lr_text name;
    lr_export_text value;
} lr_export_property;

typedef struct lr_export_stage {
    lr_export_text name;
    lr_export_text plugin;        /* "Wrangler" */
    lr_export_text type;          /* "batchsource" */
    lr_export_text output_schema; /* the JSON of the schema, whichever way it was given */
    const lr_export_property *properties;
    size_t property_count;
    uint32_t property_capacity;
} lr_export_stage;

typedef struct lr_export_connection {
    uint32_t from; /* stages, by number */
    uint32_t to;
    lr_export_text port; /* its `port`, or else its `condition` */
} lr_export_connection;

typedef struct lr_export {
    const lr_export_stage *stages;
    uint32_t stage_count;
    const lr_export_connection *connections;
    size_t connection_count;
    uint32_t stage_capacity;
    uint32_t connection_capacity;
    lr_export_text name;           /* of the pipeline */
    lr_export_text batch_interval; /* empty unless the pipeline is a streaming one */
} lr_export;

/* Whether the text starts as a JSON object, which no recipe does. */
bool lr_is_export(lr_text bytes);

/* Whether it also names a list of stages, unlike the schemas and data that lie beside recipes. */
bool lr_mentions_stages(lr_text bytes);

/* The result lives in the arena. Gives LR_INVALID once it has reported why. */
lr_status lr_export_read(lr_arena *arena, lr_text json, lr_diagnostics *diagnostics,
                         lr_export *out);

lr_export_text lr_export_get(const lr_export_stage *stage, const char *property);

static inline bool lr_is_wrangler(const lr_export_stage *stage)
{
    return lr_text_is(stage->plugin.text, "Wrangler");
}

/* From a span of the decoded text to the file. */
lr_span lr_export_span(const lr_export_text *value, lr_span span);

/* Adds to `out` what was found in the decoded text, pointing into the file. Edits are left out. */
void lr_export_relocate(const lr_export_text *value, const lr_diagnostics *found,
                        lr_diagnostics *out);
