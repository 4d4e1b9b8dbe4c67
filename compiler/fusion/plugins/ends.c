/* Source and sink plugins as addresses. */
#include "compiler/fusion/plugins/source_step.h"
#include "runtime/time/pattern.h"
#include "runtime/time/temporal.h"

#include <stdlib.h>
#include <time.h>

/* Stands in an address for a Google Cloud project that the export does not name. */
#define UNNAMED_PROJECT "auto-detect"

/* Gives an empty text for a format that is not listed, so that what replaces the stage goes by its
 * own. The first is the default. */
static lr_text choose_format(lr_lowering *l, const char *const *formats)
{
    const lr_text given = lr_property_word(l, "format");
    for (; *formats; formats++)
        if (given.length == 0 || lr_text_is_word(given, *formats))
            return lr_text_of(*formats);
    (void)lr_stage_unsupported(l, "format", "lariat does not run the format `%.*s` here",
                               LR_SHOW(given));
    return LR_TEXT("");
}

/* A sink without a schema has that of its one Wrangler stage, to name and type its columns. */
static lr_status add_sink(lr_lowering *l, lr_node_address address)
{
    lr_node node = { LR_NODE_SINK, .address = address };
    if (lr_property_schema(l, "schema", &node.schema) == LR_NOMEM)
        return LR_NOMEM;
    const lr_stage_rows *input = l->inputs.count == 1 ? l->inputs.items : NULL;
    if (!node.schema && input && l->plan->nodes.items[input->edge.from].parts[LR_PART_RECIPE]) {
        node.schema = input->schema;
        node.is_fitted = input->is_fitted;
    }
    return lr_add_node(l, node);
}

/* ---- Files ---- */

static const char *file_address(lr_lowering *l)
{
    const lr_text local = LR_TEXT("file:");
    lr_text path = lr_property_text(l, "path");
    if (path.length == 0)
        (void)lr_stage_error(l, "path", "it has no `path`");
    if (lr_text_starts_with(path, LR_TEXT("gs://")))
        return path.data;
    if (lr_text_starts_with(path, local)) {
        path = lr_text_slice(path, local.length, path.length);
        while (lr_text_starts_with(path, LR_TEXT("//")))
            path = lr_text_slice(path, 1, path.length);
    } else if (strstr(path.data, "://")) {
        (void)lr_stage_unsupported(l, "path", "lariat does not reach the path `%.*s`",
                                   LR_SHOW(path));
    } else if (lr_text_starts_with(lr_text_of(l->plugin->name), LR_TEXT("GCS"))) {
        return lr_arena_printf(l->arena, "gs://%s", path.data + (path.data[0] == '/'));
    }
    return path.data;
}

static lr_status lower_file_source(lr_lowering *l)
{
    const lr_text format = choose_format(
        l, (const char *const[]){ "text", "csv", "tsv", "delimited", "json", "blob", NULL });
    const char *address = file_address(l);
    return address ? lr_add_source(l, format, (lr_node_address){ address }) : LR_NOMEM;
}

static lr_status write_suffix(lr_lowering *l, lr_text suffix, lr_buffer *path)
{
    lr_context *cx = l->plan->cx;
    const lr_date_pattern *pattern = NULL;
    lr_buffer_put(path, '/');
    lr_status status = lr_date_pattern_compile(cx, suffix, LR_DATE_STRICT, &pattern);
    if (status == LR_OK)
        status = lr_date_format(cx, pattern, lr_timestamp_from_epoch(time(NULL), 1), path);
    if (status != LR_REJECT)
        return status;
    (void)lr_stage_error(l, "suffix", "in its `suffix`, %s", cx->fault.message);
    return LR_OK;
}

/* A sink's path is a folder, as in Data Fusion, unless it is named as a file of its format is. */
static lr_status name_file(lr_lowering *l, const char *format, lr_node_address *end)
{
    const lr_text suffix = lr_property_text(l, "suffix");
    end->format = lr_output_format_named(strcmp(format, "json") == 0 ? "jsonl" : format);
    end->omits_header = !lr_property_flag(l, "writeHeader", false);
    lr_text given = lr_text_of(end->text);
    if (suffix.length == 0 &&
        (lr_output_format_of_path(end->text) || lr_has_extension(given, ".json")))
        return LR_OK;
    while (given.length > 1 && given.data[given.length - 1] == '/')
        given.length--;
    lr_buffer path = { .arena = l->arena };
    lr_buffer_text(&path, given);
    if (suffix.length > 0)
        LR_TRY(write_suffix(l, suffix, &path));
    const char *folder = lr_arena_copy(l->arena, lr_buffer_view(&path));
    if (!folder || path.failed)
        return LR_NOMEM;
    end->folder = strstr(folder, "://") ? NULL : folder;
    end->text = lr_arena_printf(l->arena, "%s/part-r-00000.%s", folder, format);
    return end->text ? LR_OK : LR_NOMEM;
}

static lr_status lower_file_sink(lr_lowering *l)
{
    lr_text format =
        choose_format(l, (const char *const[]){ "json", "csv", "tsv", "avro", "delimited", NULL });
    if (lr_text_is(format, "delimited")) {
        const lr_text delimiter = lr_property_text(l, "delimiter");
        const bool is_tab = lr_text_is(delimiter, "\t") || lr_text_is(delimiter, "\\t");
        if (!is_tab && delimiter.length > 0 && !lr_text_is(delimiter, ","))
            (void)lr_stage_unsupported(l, "delimiter",
                                       "lariat writes commas and tabs, not the `delimiter` `%.*s`",
                                       LR_SHOW(delimiter));
        format = is_tab ? LR_TEXT("tsv") : LR_TEXT("csv");
    }
    lr_node_address address = { file_address(l) };
    LR_TRY(address.text ? name_file(l, format.data, &address) : LR_NOMEM);
    return add_sink(l, address);
}

/* ---- Google Cloud ---- */

/* One part of an address, which must not be able to add others. */
static const char *checked_name(lr_lowering *l, const char *property, lr_text name)
{
    if (name.length == 0 || strcspn(name.data, "/?") != name.length)
        (void)lr_stage_error(l, property, "its `%s` is `%.*s`, which is not a name", property,
                             LR_SHOW(name));
    return name.data;
}

static const char *name_in(lr_lowering *l, const char *property)
{
    return checked_name(l, property, lr_property_text(l, property));
}

static bool names_project(lr_text project)
{
    return project.length > 0 && !lr_text_is(project, UNNAMED_PROJECT);
}

static const char *project_of(lr_lowering *l)
{
    const char *ambient = getenv("GOOGLE_CLOUD_PROJECT");
    const lr_text choices[] = { lr_property_text(l, "datasetProject"),
                                lr_property_text(l, "project"), lr_stage_argument(l, "project"),
                                lr_text_of(ambient ? ambient : "") };
    for (size_t i = 0; i < LR_COUNT(choices); i++)
        if (names_project(choices[i]))
            return checked_name(l, "project", choices[i]);
    (void)lr_stage_error(l, "project",
                         "the export does not name its project: give -D project=ID, or set "
                         "GOOGLE_CLOUD_PROJECT");
    return UNNAMED_PROJECT;
}

static const char *pubsub_address(lr_lowering *l, const char *property)
{
    const char *project = project_of(l);
    return lr_arena_printf(l->arena, "pubsub://%s/%s", project, name_in(l, property));
}

static lr_status lower_subscriber(lr_lowering *l)
{
    const lr_text given = choose_format(l, (const char *const[]){ "text", "blob", "json", NULL });
    const lr_text format = lr_text_of(lr_text_is(given, "json") ? "json-message" : "message");
    const char *address = pubsub_address(l, "subscription");
    return address ? lr_add_source(l, format, (lr_node_address){ address }) : LR_NOMEM;
}

/* In both formats the plugin publishes a row as JSON. */
static lr_status lower_publisher(lr_lowering *l)
{
    (void)choose_format(l, (const char *const[]){ "text", "json", NULL });
    const char *address = pubsub_address(l, "topic");
    return address ? add_sink(l, (lr_node_address){ address }) : LR_NOMEM;
}

static lr_status lower_table_sink(lr_lowering *l)
{
    const char *project = project_of(l);
    const char *dataset = name_in(l, "dataset");
    const char *address =
        lr_arena_printf(l->arena, "bigquery://%s/%s/%s%s", project, dataset, name_in(l, "table"),
                        lr_property_flag(l, "truncateTable", false) ? "?truncate=true" : "");
    return address ? add_sink(l, (lr_node_address){ address }) : LR_NOMEM;
}

/* ---- Resolved ends: see LR_RESOLVED_END ---- */

static lr_status read_address(lr_lowering *l, lr_node_address *out)
{
    const char *const unnamed = "://" UNNAMED_PROJECT "/";
    const lr_text obstacle = lr_property_text(l, "obstacle");
    const lr_text address = lr_property_text(l, "address");
    *out = (lr_node_address){ address.length > 0 ? address.data : NULL };
    if (obstacle.length > 0)
        (void)lr_stage_error(l, NULL, "%s", obstacle.data);
    const char *place = strstr(address.data, unnamed);
    if (!place || obstacle.length > 0 || lr_text_starts_with(address, LR_TEXT("gs:")))
        return LR_OK;
    out->text = lr_arena_printf(l->arena, "%.*s://%s/%s", (int)(place - address.data), address.data,
                                project_of(l), place + strlen(unnamed));
    return out->text ? LR_OK : LR_NOMEM;
}

static lr_status lower_resolved_source(lr_lowering *l)
{
    lr_node_address address;
    LR_TRY(read_address(l, &address));
    return lr_add_source(l, lr_property_text(l, "format"), address);
}

static lr_status lower_resolved_sink(lr_lowering *l)
{
    const lr_text format = lr_property_text(l, "format");
    lr_node_address address;
    LR_TRY(read_address(l, &address));
    if (address.text && format.length > 0)
        LR_TRY(name_file(l, format.data, &address));
    return add_sink(l, address);
}

static const lr_known_property resolved_properties[] = {
    { "address", LR_LITERAL },
    { "obstacle", LR_LITERAL },
    { "schema", LR_LITERAL },
    { "format", LR_LITERAL },
    { "delimiter", LR_LITERAL },
    { "skipHeader", LR_LITERAL },
    { "fileEncoding", LR_LITERAL },
    { "enableQuotedValues", LR_LITERAL },
    { "pathField", LR_LITERAL },
    { "filenameOnly", LR_LITERAL },
    { "writeHeader", LR_LITERAL },
    { "suffix", LR_LITERAL },
    { NULL },
};

/* ---- Declarations ---- */

static const lr_known_property file_source_properties[] = {
    { "path" },
    { "format" },
    { "delimiter" },
    { "skipHeader" },
    { "enableQuotedValues" },
    { "fileEncoding" },
    { "pathField" },
    { "filenameOnly" },
    { "schema" },
    { "copyHeader", LR_HARMLESS },
    { "recursive", LR_HARMLESS },
    { "sampleSize", LR_HARMLESS },
    { "ignoreNonExistingFolders", LR_HARMLESS },
    { "maxSplitSize", LR_HARMLESS },
    { "fileRegex", LR_REFUSED, ".*" },
    { "encrypted", LR_REFUSED, "false" },
    { "override", LR_REFUSED },
    { "lengthField", LR_REFUSED },
    { "modificationTimeField", LR_REFUSED },
    { NULL },
};

static const lr_known_property file_sink_properties[] = {
    { "path" },
    { "format" },
    { "delimiter" },
    { "suffix" },
    { "writeHeader" },
    { "schema" },
    { "contentType", LR_HARMLESS },
    { NULL },
};

static const lr_known_property google_properties[] = {
    { "project" },
    { "useConnection", LR_HARMLESS },
    { "connection", LR_HARMLESS },
    { "serviceAccountType", LR_HARMLESS },
    { "serviceFilePath", LR_HARMLESS },
    { "serviceAccountJSON", LR_HARMLESS },
    { "location", LR_HARMLESS },
    { "cmekKey", LR_REFUSED },
    { NULL },
};

const lr_plugin lr_end_plugins[] = {
    { "File", LR_ROLE_SOURCE, .properties = file_source_properties, .lower = lower_file_source },
    { "GCSFile", LR_ROLE_SOURCE, .properties = file_source_properties,
      .shared_properties = google_properties, .lower = lower_file_source },
    { "GoogleSubscriber", LR_ROLE_SOURCE,
      .properties = LR_PROPERTIES({ "subscription" }, { "format" }, { "schema" },
                                  { "topic", LR_HARMLESS }, { "numberOfReaders", LR_HARMLESS }),
      .shared_properties = google_properties, .lower = lower_subscriber },
    { "File", LR_ROLE_SINK, .properties = file_sink_properties, .lower = lower_file_sink },
    { "GCS", LR_ROLE_SINK, .properties = file_sink_properties,
      .shared_properties = google_properties, .lower = lower_file_sink },
    { "GooglePublisher", LR_ROLE_SINK,
      .properties = LR_PROPERTIES({ "topic" }, { "format" }, { "schema" }),
      .shared_properties = google_properties, .lower = lower_publisher },
    { "BigQueryTable", LR_ROLE_SINK,
      .properties = LR_PROPERTIES(
          { "datasetProject" }, { "dataset" }, { "table" }, { "schema" }, { "truncateTable" },
          { "operation", LR_REFUSED, "insert" }, { "partitionByField", LR_REFUSED },
          { "clusteringOrder", LR_REFUSED }, { "allowSchemaRelaxation", LR_HARMLESS },
          { "partitioningType", LR_HARMLESS }, { "createPartitionedTable", LR_HARMLESS },
          { "partitionFilterRequired", LR_HARMLESS }),
      .shared_properties = google_properties, .lower = lower_table_sink },
    { LR_RESOLVED_END, LR_ROLE_SOURCE, .properties = resolved_properties,
      .lower = lower_resolved_source },
    { LR_RESOLVED_END, LR_ROLE_SINK, .properties = resolved_properties,
      .lower = lower_resolved_sink },
    { NULL },
};
