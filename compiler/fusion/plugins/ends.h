/* What the source and sink plugins share. A source or a sink may yet be replaced, so these note a
 * refusal and go on; the statuses that they give are LR_OK and LR_NOMEM. */
#pragma once

#include "compiler/fusion/plugin.h"

/* Stands in an address for a Google Cloud project that the export does not name. */
#define LR_UNNAMED_PROJECT "auto-detect"

/* For a call that has noted its refusal, after which lowering goes on. */
static inline lr_status lr_go_on(lr_status status)
{
    return status == LR_NOMEM ? LR_NOMEM : LR_OK;
}

/* The stage's `format`, as it is spelt among choices such as "json|csv", whose first is the
 * default. Any other is refused and gives an empty text, so that what replaces the stage goes by
 * its own. */
lr_text lr_choose_format(lr_lowering *l, const char *choices);

/* The schema that the plugin before a sink worked out for its rows, or NULL. Unlike an export's
 * `outputSchema`, it cannot be stale. */
const lr_schema *lr_schema_of_rows(const lr_lowering *l);

/* A sink that writes each row with the fields that it has, whatever the stage's `schema` says. */
lr_status lr_add_plain_sink(lr_lowering *l, lr_node_address address);

/* A sink whose rows are fitted to the stage's `schema`. */
lr_status lr_add_typed_sink(lr_lowering *l, lr_node_address address);

/* The same for a schema that the caller has read, which may be NULL. */
lr_status lr_add_sink_with_schema(lr_lowering *l, lr_node_address address, const lr_schema *schema);

/* Whether a sink's rows must fit its `schema`. The Studio leaves stale ones on sinks that ignore
 * it. */
bool lr_sink_uses_schema(const lr_export_stage *sink);

/* Makes the address of a folder that of the file which the stage writes there. The format is
 * `json`, `csv`, `tsv` or `avro`, or empty for one that was refused. */
lr_status lr_name_output_file(lr_lowering *l, lr_text format, lr_node_address *address);

/* The Google Cloud project of a subscription, a topic or a dataset. */
lr_status lr_choose_project(lr_lowering *l, const char **out);

/* The same for a stage that may never need one. NULL if nothing names it. */
const char *lr_optional_project(const lr_lowering *l);

/* A property that names a dataset, a table or the like. It is refused if it is empty, or could add
 * parts to an address. */
const char *lr_google_name(lr_lowering *l, const char *property);

/* For `shared_properties`: `project`, and those of the account. */
extern const lr_known_property lr_google_properties[];

/* The address of a property that is a local path, a `file:` URL or one in Cloud Storage. */
lr_status lr_read_file_path(lr_lowering *l, const char *property, const char **out);

/* The path that a `file:` URL stands for. Any other text is left as it is. */
lr_text lr_without_file_scheme(lr_text path);

/* How a stage reaches Google Cloud, which lariat takes from its own environment. A connection that
 * -D gives has been merged into the stage's other properties by now. */
#define LR_GOOGLE_ACCOUNT_PROPERTIES                                                               \
    { "serviceAccountType", LR_HARMLESS }, { "serviceFilePath", LR_HARMLESS },                     \
        { "serviceAccountJSON", LR_HARMLESS }, { "serviceAccountJson", LR_HARMLESS },              \
        { "serviceAccountFilePath", LR_HARMLESS }, { "clientAccessToken", LR_HARMLESS },           \
        { "useConnection", LR_HARMLESS }, { "connection", LR_HARMLESS },                           \
    {                                                                                              \
        "cmekKey", LR_REFUSED                                                                      \
    }
