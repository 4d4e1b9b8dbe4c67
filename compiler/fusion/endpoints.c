/* Source and sink plugins as addresses. */
#include "compiler/fusion/importer.h"

#define refuse(im, property, ...)                                                                  \
    lr_import_refuse((im), LR_CODE_CANNOT_RUN, (property), lr_import_text((im), __VA_ARGS__))

/* Options that change what is read or stored, with the one value of each that changes nothing. */
static const struct {
    const char *property;
    const char *harmless;
} unsupported[] = {
    { "operation", "insert" }, { "partitionByField", "" }, { "clusteringOrder", "" },
    { "cmekKey", "" },         { "fileRegex", ".*" },      { "encrypted", "false" },
    { "override", "" },        { "lengthField", "" },      { "modificationTimeField", "" },
};

static void check_options(const lr_importer *im)
{
    for (size_t i = 0; i < LR_COUNT(unsupported); i++) {
        const char *property = unsupported[i].property;
        const lr_text value = lr_text_trim(lr_import_property(im, property));
        if (value.length > 0 && !lr_text_is_word(value, unsupported[i].harmless))
            refuse(im, property, "lariat does not run the option `%s` with `%.*s`", property,
                   LR_SHOW(value));
    }
}

/* Leaves a format that is not listed unset, so that what replaces the stage goes by its own. */
static void check_format(const lr_importer *im, const char *const *formats)
{
    lr_text *format = &im->to->settings[LR_SETTING_FORMAT];
    if (format->length == 0)
        *format = lr_text_of(formats[0]);
    while (*formats && !lr_text_is_word(*format, *formats))
        formats++;
    if (!*formats)
        refuse(im, "format", "lariat does not run the format `%.*s` here", LR_SHOW(*format));
    *format = lr_text_of(*formats ? *formats : "");
}

/* ---- Files ---- */

static lr_text file_address(const lr_importer *im)
{
    const lr_text local = LR_TEXT("file:");
    const lr_text bucket = LR_TEXT("gs://");
    lr_text path = lr_import_property(im, "path");
    if (path.length == 0)
        lr_import_refuse(im, LR_CODE_BAD_EXPORT, "path", LR_TEXT("it has no `path`"));
    if (lr_text_starts_with(path, bucket))
        return path;
    if (lr_text_starts_with(path, local)) {
        path = lr_text_slice(path, local.length, path.length);
        while (lr_text_starts_with(path, LR_TEXT("//")))
            path = lr_text_slice(path, 1, path.length);
    } else if (strstr(path.data, "://")) {
        refuse(im, "path", "lariat does not reach the path `%.*s`", LR_SHOW(path));
    } else if (lr_text_starts_with(im->from->plugin.text, LR_TEXT("GCS"))) {
        return lr_import_text(im, "gs://%s", path.data + (path.data[0] == '/'));
    }
    return path;
}

static lr_text file_source(const lr_importer *im)
{
    check_format(im,
                 (const char *const[]){ "text", "csv", "tsv", "delimited", "json", "blob", NULL });
    return file_address(im);
}

static lr_text file_sink(const lr_importer *im)
{
    lr_stage *stage = im->to;
    if (lr_stage_says(stage, LR_SETTING_FORMAT, "delimited")) {
        const lr_text delimiter = stage->settings[LR_SETTING_DELIMITER];
        const bool is_tab = lr_text_is(delimiter, "\t") || lr_text_is(delimiter, "\\t");
        if (!is_tab && delimiter.length > 0 && !lr_text_is(delimiter, ","))
            refuse(im, "delimiter", "lariat writes commas and tabs, not the `delimiter` `%.*s`",
                   LR_SHOW(delimiter));
        stage->settings[LR_SETTING_FORMAT] = is_tab ? LR_TEXT("tsv") : LR_TEXT("csv");
    }
    check_format(im, (const char *const[]){ "json", "csv", "tsv", "avro", NULL });
    return file_address(im);
}

/* ---- Google Cloud ---- */

/* One part of an address, which must not be able to add others. */
static const char *checked_name(const lr_importer *im, const char *property, lr_text name)
{
    if (name.length == 0 || strcspn(name.data, "/?") != name.length)
        lr_import_refuse(
            im, LR_CODE_BAD_EXPORT, property,
            lr_import_text(im, "its `%s` is `%.*s`, which is not a name", property, LR_SHOW(name)));
    return name.data;
}

static const char *name_in(const lr_importer *im, const char *property)
{
    return checked_name(im, property, lr_import_property(im, property));
}

static bool names_project(lr_text project)
{
    return project.length > 0 && !lr_text_is(project, LR_UNNAMED_PROJECT);
}

static const char *project_of(const lr_importer *im)
{
    lr_text project = lr_import_property(im, "datasetProject");
    if (!names_project(project))
        project = lr_import_property(im, "project");
    if (!names_project(project))
        project = lr_import_argument(im, "project");
    return names_project(project) ? checked_name(im, "project", project) : LR_UNNAMED_PROJECT;
}

static lr_text subscription_source(const lr_importer *im)
{
    check_format(im, (const char *const[]){ "text", "blob", "json", NULL });
    lr_text *format = &im->to->settings[LR_SETTING_FORMAT];
    *format = lr_text_is(*format, "json") ? LR_TEXT("json-message") : LR_TEXT("message");
    const char *project = project_of(im);
    return lr_import_text(im, "pubsub://%s/%s", project, name_in(im, "subscription"));
}

/* In both formats the plugin publishes a row as JSON. */
static lr_text topic_sink(const lr_importer *im)
{
    check_format(im, (const char *const[]){ "text", "json", NULL });
    im->to->settings[LR_SETTING_FORMAT] = LR_TEXT("");
    const char *project = project_of(im);
    return lr_import_text(im, "pubsub://%s/%s", project, name_in(im, "topic"));
}

static lr_text table_sink(const lr_importer *im)
{
    const bool truncates = lr_text_is_word(lr_import_property(im, "truncateTable"), "true");
    const char *project = project_of(im);
    const char *dataset = name_in(im, "dataset");
    im->to->settings[LR_SETTING_FORMAT] = LR_TEXT("");
    return lr_import_text(im, "bigquery://%s/%s/%s%s", project, dataset, name_in(im, "table"),
                          truncates ? "?truncate=true" : "");
}

static const struct {
    const char *plugin;
    lr_stage_kind kind;
    lr_text (*address)(const lr_importer *im);
} plugins[] = {
    { "File", LR_STAGE_SOURCE, file_source },
    { "GCSFile", LR_STAGE_SOURCE, file_source },
    { "GoogleSubscriber", LR_STAGE_SOURCE, subscription_source },
    { "File", LR_STAGE_SINK, file_sink },
    { "GCS", LR_STAGE_SINK, file_sink },
    { "GooglePublisher", LR_STAGE_SINK, topic_sink },
    { "BigQueryTable", LR_STAGE_SINK, table_sink },
};

void lr_import_endpoint(const lr_importer *im)
{
    lr_stage *stage = im->to;
    for (size_t i = 0; i < LR_COUNT(plugins); i++) {
        if (plugins[i].kind != stage->kind || !lr_text_is(im->from->plugin.text, plugins[i].plugin))
            continue;
        check_options(im);
        lr_import_settings(im);
        stage->settings[LR_SETTING_ADDRESS] = plugins[i].address(im);
        return;
    }
    refuse(im, NULL, "lariat does not run the `%.*s` plugin as a %s",
           LR_SHOW(im->from->plugin.text), stage->kind == LR_STAGE_SOURCE ? "source" : "sink");
    if (stage->kind == LR_STAGE_SOURCE)
        stage->settings[LR_SETTING_SCHEMA] = lr_import_output_schema(im);
}
