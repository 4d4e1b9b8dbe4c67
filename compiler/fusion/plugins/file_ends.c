/* The File and GCSFile sources, and the File and GCS sinks. */
#include "compiler/fusion/plugins/delimited.h"
#include "compiler/fusion/plugins/ends.h"
#include "compiler/fusion/plugins/excel.h"
#include "compiler/fusion/plugins/source_step.h"
#include "compiler/fusion/redirect.h"
#include "compiler/fusion/start_time.h"
#include "runtime/formats/input_format.h"
#include "runtime/time/pattern.h"
#include "runtime/time/temporal.h"

#include <fnmatch.h>
#include <jansson.h>

enum { ANYWHERE, IN_BUCKET }; /* the variants, by where a path without a scheme is */

lr_text lr_without_file_scheme(lr_text path)
{
    const lr_text scheme = LR_TEXT("file:");
    if (!lr_text_starts_with(path, scheme))
        return path;
    path = lr_text_slice(path, scheme.length, path.length);
    while (lr_text_starts_with(path, LR_TEXT("//")))
        path = lr_text_slice(path, 1, path.length);
    return path;
}

lr_status lr_read_file_path(lr_lowering *l, const char *property, const char **out)
{
    lr_text path = lr_property_text(l, property);
    const char *scheme_end = strstr(path.data, "://");
    if (path.length == 0) {
        (void)lr_stage_error(l, property, "it has no `%s`", property);
    } else if (lr_text_starts_with(path, LR_TEXT("file:"))) {
        path = lr_without_file_scheme(path);
    } else if (!scheme_end && l->plugin->variant == IN_BUCKET) {
        path.data = lr_arena_printf(l->arena, "gs://%s", path.data + (path.data[0] == '/'));
    } else if (scheme_end && !lr_text_starts_with(path, LR_TEXT("gs://"))) {
        /* The rest of such a path may hold a password. */
        (void)lr_stage_unsupported(l, property, "lariat does not reach a `%s` in `%.*s://`",
                                   property, (int)(scheme_end - path.data), path.data);
    }
    *out = path.data;
    return *out ? LR_OK : LR_NOMEM;
}

/* ---- Hadoop's settings ---- */

static bool is_harmless_setting(const char *key, const json_t *value)
{
    /* These concern credentials, connections, and how work is split and committed. */
    static const char *const harmless[] = {
        "fs.*.impl",
        "fs.*.impl.disable.cache",
        "fs.gs.auth.*",
        "fs.gs.project.id",
        "fs.gs.http.*",
        "fs.gs.inputstream.*",
        "fs.gs.outputstream.*",
        "fs.gs.block.size",
        "google.cloud.auth.*",
        "mapred*.split.*",
        "mapreduce.fileoutputcommitter.*",
        "mapreduce.*.list-status.*",
    };
    for (size_t i = 0; i < LR_COUNT(harmless); i++)
        if (fnmatch(harmless[i], key, 0) == 0)
            return true;
    const char *text = json_string_value(value);
    return strcmp(key, "mapreduce.output.fileoutputformat.compress") == 0 &&
           (json_is_false(value) || (text && strcasecmp(text, "false") == 0));
}

/* Gives the text of the one setting in `fileSystemProperties` that the stage runs, if it is there.
 * Refuses all others but the harmless ones, without their values, which may be secret. */
static lr_status read_hadoop_settings(lr_lowering *l, const char *wanted, lr_text *out)
{
    static const char property[] = "fileSystemProperties";
    const lr_text given = lr_property_word(l, property);
    *out = LR_TEXT("");
    if (given.length == 0)
        return LR_OK;
    json_t *settings = json_loadb(given.data, given.length, 0, NULL);
    if (!json_is_object(settings))
        (void)lr_stage_error(l, property, "`%s` is not a JSON object", property);
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        if (strcmp(key, wanted) == 0 && json_is_string(value)) {
            *out = (lr_text){ json_string_value(value), json_string_length(value) };
            out->data = lr_arena_copy(l->arena, *out);
        } else if (!is_harmless_setting(key, value)) {
            (void)lr_stage_unsupported(l, property, "lariat does not run `%s` in `%s`", key,
                                       property);
        }
    }
    json_decref(settings);
    return out->data ? LR_OK : LR_NOMEM;
}

/* ---- Sources ---- */

static lr_status select_files(lr_lowering *l, lr_file_selection *out)
{
    *out = (lr_file_selection){
        .follows_hadoop = true,
        .skips_subfolders = !lr_property_flag(l, "recursive", false),
        .may_be_missing = lr_property_flag(l, "ignoreNonExistingFolders", false),
    };
    const lr_text pattern = lr_property_text(l, "fileRegex");
    if (lr_text_trim(pattern).length == 0 || lr_text_is(pattern, ".*"))
        return LR_OK;
    /* Before CDAP 5, this word chose files by the hour in their names. */
    if (lr_text_is(pattern, "timefilter"))
        return lr_go_on(lr_stage_unsupported(
            l, "fileRegex", "lariat does not run the option `fileRegex` with `timefilter`"));
    lr_context *cx = l->plan->cx;
    const lr_status status = lr_regex_compile(cx, pattern, 0, &out->pattern);
    if (status == LR_REJECT)
        (void)lr_stage_error(l, "fileRegex", "in its `fileRegex`, %s", cx->fault.message);
    if (lr_is_letter(pattern.data[0]) || lr_is_digit(pattern.data[0]))
        lr_stage_warn(l, "fileRegex",
                      "`fileRegex` must match a whole path, which starts with `/`; put `.*` first");
    return lr_go_on(status);
}

static lr_status lower_source(lr_lowering *l)
{
    lr_text format = lr_choose_format(l, "text|csv|tsv|delimited|json|blob|avro|parquet|xls");
    /* What replaces a typed file may be any file of rows, whose name or first bytes tell. */
    if (!lr_uses_own_address(l) && (lr_text_is(format, "avro") || lr_text_is(format, "parquet")))
        format = LR_TEXT("");
    lr_node_address address = { 0 };
    lr_text record_delimiter;
    LR_TRY(lr_read_file_path(l, "path", &address.text));
    LR_TRY(select_files(l, &address.selection.files));
    LR_TRY(read_hadoop_settings(l, "textinputformat.record.delimiter", &record_delimiter));
    if (lr_text_is(format, "xls"))
        return lr_add_xls_source(l, address);
    LR_TRY(lr_add_source(l, format, address));

    lr_node *node = &l->plan->nodes.items[lr_last_node(l)];
    node->hint.record_delimiter = record_delimiter;
    if (record_delimiter.length > 0 && lr_is_delimited(node->hint.format))
        (void)lr_stage_unsupported(l, "fileSystemProperties",
                                   "with the record delimiter in `fileSystemProperties`, lariat "
                                   "needs a `schema` and not a header");
    /* It only guides the making of a schema. */
    if (!node->schema && lr_property_word(l, "override").length > 0)
        (void)lr_stage_unsupported(l, "override", "lariat runs `override` only with a `schema`");
    return LR_OK;
}

/* ---- Sinks ---- */

static lr_status write_suffix(lr_lowering *l, lr_text suffix, lr_buffer *path)
{
    lr_context *cx = l->plan->cx;
    const lr_date_pattern *pattern = NULL;
    lr_buffer_put(path, '/');
    int64_t start_ms = 0;
    lr_status status = lr_start_time(cx, l->options, &start_ms);
    if (status == LR_OK)
        status = lr_date_pattern_compile(cx, suffix, LR_DATE_LENIENT, &pattern);
    if (status == LR_OK)
        status = lr_date_format_lenient(
            cx, pattern, lr_timestamp_from_epoch(start_ms, LR_MILLIS_PER_SECOND), path);
    if (status == LR_REJECT)
        (void)lr_stage_error(l, "suffix", "in its `suffix`, %s", cx->fault.message);
    return lr_go_on(status);
}

static lr_status choose_base_name(lr_lowering *l, lr_text *out)
{
    const lr_text given = lr_property_word(l, "outputFileNameBase");
    LR_TRY(read_hadoop_settings(l, "mapreduce.output.basename", out));
    if (given.length > 0)
        *out = given;
    if (memchr(out->data, '/', out->length))
        (void)lr_stage_unsupported(l, "outputFileNameBase",
                                   "the base of the files' names, `%.*s`, may not have a `/`",
                                   LR_SHOW(*out));
    return LR_OK;
}

static bool is_named_as_file(const lr_node_address *end)
{
    const lr_output_format *named = lr_has_extension(lr_text_of(end->text), ".json")
                                        ? lr_output_format_named("jsonl")
                                        : lr_output_format_of_path(end->text);
    return named &&
           (!end->format || named == end->format || (!named->is_binary && !end->format->is_binary));
}

/* A sink's path is a folder, as in Data Fusion, unless it is named as a file of its format is. */
static lr_status name_file(lr_lowering *l, lr_text extension, lr_node_address *end)
{
    const lr_text suffix = lr_property_word(l, "suffix");
    lr_text given = lr_text_of(end->text);
    lr_text base;
    LR_TRY(choose_base_name(l, &base));
    if (suffix.length == 0 && base.length == 0 && is_named_as_file(end))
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
    if (base.length == 0)
        base = LR_TEXT("part");
    end->folder = strstr(folder, "://") ? NULL : folder;
    end->text = lr_arena_printf(l->arena, "%s/%.*s-r-00000.%.*s", folder, (int)base.length,
                                base.data, LR_SHOW(extension));
    return end->text ? LR_OK : LR_NOMEM;
}

lr_status lr_name_output_file(lr_lowering *l, lr_text format, lr_node_address *address)
{
    const char *name = lr_text_is(format, "json") ? "jsonl" : lr_arena_copy(l->arena, format);
    if (!name)
        return LR_NOMEM;
    address->format = lr_output_format_named(name);
    address->omits_header = !lr_property_flag(l, "writeHeader", false);
    return name_file(l, format, address);
}

static lr_status choose_content_type(lr_lowering *l, const char **out)
{
    const char *property =
        lr_property_is(l, "contentType", "other") ? "customContentType" : "contentType";
    const lr_text type = lr_property_word(l, property);
    for (size_t i = 0; i < type.length; i++)
        if (type.data[i] < ' ' || type.data[i] > '~')
            return lr_go_on(lr_stage_error(l, property, "`%s` is not a media type", property));
    *out = type.length > 0 ? lr_arena_copy(l->arena, type) : NULL;
    return *out || type.length == 0 ? LR_OK : LR_NOMEM;
}

/* A format of text writes each row with its own fields. */
static bool is_text_format(lr_text format)
{
    return lr_text_is_word(format, "json") || lr_text_is_word(format, "csv") ||
           lr_text_is_word(format, "tsv") || lr_text_is_word(format, "delimited");
}

/* NULL for the format's default. */
static const char *choose_codec(lr_lowering *l, lr_text format)
{
    static const char *const codecs[][2] = { { "parquet", "none" },
                                             { "parquet", "snappy" },
                                             { "parquet", "gzip" },
                                             { "avro", "snappy" },
                                             { "avro", "deflate" } };
    const lr_text given = lr_property_word(l, "compressionCodec");
    for (size_t i = 0; i < LR_COUNT(codecs); i++)
        if (lr_text_is(format, codecs[i][0]) && lr_text_is_word(given, codecs[i][1]))
            return codecs[i][1];
    if (given.length > 0 && !lr_text_is_word(given, "none"))
        (void)lr_stage_unsupported(
            l, "compressionCodec",
            "lariat does not run the `compressionCodec` `%.*s` with this format", LR_SHOW(given));
    return NULL;
}

static lr_status lower_sink(lr_lowering *l)
{
    lr_text format = lr_choose_format(l, "json|csv|tsv|delimited|avro|parquet");
    lr_node_address address = { .codec = choose_codec(l, format) };
    if (lr_text_is(format, "delimited")) {
        const lr_text delimiter = lr_choose_delimiter(l, format);
        format = lr_text_is(delimiter, "\t") ? LR_TEXT("tsv") : LR_TEXT("csv");
        if (!lr_text_is(delimiter, "\t") && !lr_text_is(delimiter, ","))
            address.delimiter = delimiter;
    }
    LR_TRY(lr_read_file_path(l, "path", &address.text));
    LR_TRY(choose_content_type(l, &address.content_type));
    LR_TRY(lr_name_output_file(l, format, &address));
    return is_text_format(format) ? lr_add_plain_sink(l, address) : lr_add_typed_sink(l, address);
}

bool lr_sink_uses_schema(const lr_export_stage *sink)
{
    const lr_plugin *plugin = lr_plugin_find(sink->plugin.text, sink->type.text);
    if (!plugin || plugin->lower != lower_sink)
        return !plugin || lr_plugin_property(plugin, LR_TEXT("schema"))->use != LR_HARMLESS;
    const lr_text format = lr_text_trim(lr_export_get(sink, "format").text);
    return format.length > 0 && !is_text_format(format) && !memchr(format.data, '$', format.length);
}

/* ---- Declarations ---- */

static const lr_known_property source_properties[] = {
    { "path" },
    { "format" },
    { "schema" },
    { "delimiter" },
    { "skipHeader" },
    { "enableQuotedValues" },
    { "fileEncoding" },
    { "pathField" },
    { "filenameOnly" },
    { "recursive" },
    { "fileRegex" },
    { "ignoreNonExistingFolders" },
    { "fileSystemProperties" },
    { "override" },
    { "sheet" },
    { "sheetValue" },
    { "terminateIfEmptyRow" },
    { "copyHeader", LR_HARMLESS },
    { "enableMultilineSupport", LR_HARMLESS },
    { "sampleSize", LR_HARMLESS },
    { "minSplitSize", LR_HARMLESS },
    { "maxSplitSize", LR_HARMLESS },
    { "fileSystem", LR_HARMLESS },
    { "encryptedMetadataSuffix", LR_HARMLESS }, /* It goes with an option that is refused. */
    { "encrypted", LR_REFUSED, "false" },
    { "lengthField", LR_REFUSED },
    { "modificationTimeField", LR_REFUSED },
    { "timeTable", LR_REFUSED },
    { "inputFormatClass", LR_REFUSED,
      "org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat|"
      "org.apache.hadoop.mapreduce.lib.input.TextInputFormat" },
    { NULL },
};

static const lr_known_property sink_properties[] = {
    { "path" },
    { "suffix" },
    { "format" },
    { "schema" },
    { "delimiter" },
    { "writeHeader" },
    { "outputFileNameBase" },
    { "contentType" },
    { "customContentType" },
    { "fileSystemProperties" },
    { "compressionCodec" },
    { NULL },
};

/* A bucket's name is enough to find it, so the project is not needed. */
static const lr_known_property bucket_properties[] = {
    LR_GOOGLE_ACCOUNT_PROPERTIES,
    { "project", LR_HARMLESS },
    { "bucket", LR_HARMLESS },
    { "location", LR_HARMLESS },
    { NULL },
};

const lr_plugin lr_file_end_plugins[] = {
    { "File", LR_ROLE_SOURCE, .properties = source_properties,
      .shared_properties = bucket_properties, .variant = ANYWHERE, .lower = lower_source },
    { "GCSFile", LR_ROLE_SOURCE, .properties = source_properties,
      .shared_properties = bucket_properties, .variant = IN_BUCKET, .lower = lower_source },
    { "File", LR_ROLE_SINK, .properties = sink_properties, .shared_properties = bucket_properties,
      .variant = ANYWHERE, .lower = lower_sink },
    { "GCS", LR_ROLE_SINK, .properties = sink_properties, .shared_properties = bucket_properties,
      .variant = IN_BUCKET, .lower = lower_sink },
    { NULL },
};
