#include "cli/common/copy_form.h"

#include "runtime/connectors/files/files.h"
#include "runtime/connectors/google/google.h"
#include "runtime/connectors/google/storage/client.h"
#include "runtime/connectors/google/storage/listing.h"
#include "runtime/formats/input_format.h"
#include "runtime/formats/raw_encoders.h"
#include "runtime/formats/readers.h"

/* Sets of input formats. */
#define FORMAT(name) (1U << LR_FROM_##name)
#define UNNAMED FORMAT(DEFAULT)
#define JSON_FORMATS (FORMAT(JSON) | FORMAT(JSONL))
#define TYPED_FORMATS (FORMAT(XLSX) | FORMAT(AVRO) | FORMAT(PARQUET))
#define ARCHIVE (1U << LR_FORMAT_COUNT) /* stands for the files in one, which may be of any */

#define COLUMN_OPTIONS                                                                             \
    (LR_OPTION(NO_HEADER) | LR_OPTION(QUOTE) | LR_OPTION(COMMENT) | LR_OPTION(TRIM) |              \
     LR_OPTION(NULL) | LR_OPTION(SHEET) | LR_OPTION(RECORD_ELEMENT) | LR_OPTION(SOURCE_COLUMN))

/* ---- What the names of the inputs say ---- */

static uint32_t format_of(const char *name)
{
    if (lr_has_extension(lr_text_of(name), ".zip"))
        return ARCHIVE;
    return 1U << lr_input_format_of_name(lr_text_of(name));
}

static lr_status add_files(const char *address, const lr_route *route, uint32_t *formats,
                           lr_fault *fault)
{
    lr_input_files list = { 0 };
    const lr_status status =
        lr_input_files_add(&list, address, &route->source.selection.files, fault);
    for (size_t i = 0; i < list.count; i++)
        *formats |= format_of(list.files[i].path);
    lr_arena_release(&list.arena);
    return status;
}

static lr_status add_objects(const char *address, const lr_route *route, lr_arena *arena,
                             uint32_t *formats, lr_fault *fault)
{
    lr_storage_client *client = NULL;
    lr_objects objects = { 0 };
    LR_TRY(lr_storage_client_open(arena, &route->environment, &client, fault));
    LR_TRY(lr_objects_find(&client->service, &address, 1, &route->source.selection.files, arena,
                           &objects, fault));
    for (uint32_t i = 0; i < objects.count; i++)
        *formats |= format_of(objects.items[i].address);
    return LR_OK;
}

/* An address whose own name tells nothing may be a folder or a pattern. */
static lr_status find_formats(const lr_route *route, lr_arena *arena, uint32_t *out,
                              lr_fault *fault)
{
    *out = 0;
    for (size_t i = 0; i < route->input_count; i++) {
        const char *address = route->inputs[i];
        const lr_scheme *scheme = lr_scheme_of(address);
        if (scheme == &lr_file_scheme)
            LR_TRY(add_files(address, route, out, fault));
        else if (scheme == &lr_storage_scheme && format_of(address) == UNNAMED)
            LR_TRY(add_objects(address, route, arena, out, fault));
        else
            *out |= scheme == &lr_storage_scheme ? format_of(address) : UNNAMED;
    }
    return LR_OK;
}

/* ---- Choosing ---- */

static bool is_within(uint32_t formats, uint32_t allowed)
{
    return (formats & ~allowed) == 0;
}

static bool promises_json(const lr_output_name *name)
{
    return name->format == lr_output_format_named("jsonl");
}

/* Whether a value may take several lines. */
static bool allows_documents(const lr_output_name *name)
{
    return lr_text_is_word(name->format_extension, ".json");
}

/* NULL if the inputs' names say that they are JSON already. */
static const lr_encoder *json_encoder_for(const lr_output_name *name, uint32_t formats)
{
    if (is_within(formats, JSON_FORMATS))
        return NULL;
    return allows_documents(name) && is_within(formats, JSON_FORMATS | UNNAMED)
               ? &lr_json_text_encoder
               : &lr_json_line_encoder;
}

static bool is_one_file(const lr_route *route)
{
    struct stat status;
    const char *address = route->inputs[0];
    return route->input_count == 1 &&
           (lr_scheme_of(address) == &lr_storage_scheme
                ? !strchr(address, '*')
                : stat(address, &status) == 0 && !S_ISDIR(status.st_mode));
}

/* A binary file that lariat does not write itself can still be copied under a name of its kind. */
static bool copies_whole_file(const lr_route *route, const lr_output_name *name)
{
    const lr_input_format from = route->source.read_options.format;
    const lr_output_name input = lr_output_name_parse(route->inputs[0]);
    const bool is_whole = name->foreign
                              ? name->foreign->kind == LR_FOREIGN_BINARY &&
                                    (from == LR_FROM_DEFAULT || from == LR_FROM_BLOB)
                              : name->format && name->format->is_binary && from == LR_FROM_BLOB;
    return is_whole && !input.compression && input.foreign == name->foreign &&
           input.format == name->format && is_one_file(route);
}

/* Whether the inputs' lines can stand for what the output's name promises. */
static bool lines_suit(const lr_output_name *name, lr_input_format from, uint32_t formats)
{
    if (name->foreign)
        return name->foreign->kind == LR_FOREIGN_XML &&
               (from != LR_FROM_DEFAULT || is_within(formats, FORMAT(XML) | UNNAMED));
    if (from != LR_FROM_DEFAULT)
        return !name->format || !name->format->is_binary;
    if (!name->format)
        return (formats & TYPED_FORMATS) == 0;
    const uint32_t json = allows_documents(name) ? JSON_FORMATS : FORMAT(JSONL);
    return promises_json(name) && (is_within(formats, json | UNNAMED) ||
                                   is_within(formats, FORMAT(JSONL) | FORMAT(LINES) | UNNAMED));
}

static bool calls_for_columns(const lr_route *route)
{
    const lr_scheme *sink = lr_scheme_of(route->outputs[0]);
    const lr_read_options *read_options = &route->source.read_options;
    const lr_input_format from = read_options->format;
    return route->sink.format || (sink && sink->needs_columns) ||
           (read_options->given & COLUMN_OPTIONS) != 0 ||
           (from != LR_FROM_DEFAULT && from != LR_FROM_LINES && from != LR_FROM_BLOB &&
            from != LR_FROM_ERRORS);
}

lr_status lr_choose_copy_form(lr_route *route, bool has_schema, lr_arena *arena, lr_copy_form *out,
                              lr_fault *fault)
{
    const lr_scheme *source = lr_scheme_of(route->inputs[0]);
    *out = LR_COPY_TYPED;
    if (source && source->gives_rows)
        return LR_OK;
    const lr_output_name name =
        lr_output_name_parse(lr_names_file(route->outputs[0]) ? route->outputs[0] : "");
    const bool may_be_raw = !has_schema && !calls_for_columns(route);
    if (may_be_raw && copies_whole_file(route, &name)) {
        route->source.read_options.format = LR_FROM_BLOB;
        route->sink.raw_encoder = &lr_whole_file_encoder;
        *out = LR_COPY_BYTES;
        return LR_OK;
    }
    uint32_t formats = 0;
    LR_TRY(find_formats(route, arena, &formats, fault));
    const lr_input_format from = route->source.read_options.format;
    if (may_be_raw && lines_suit(&name, from, formats)) {
        if (promises_json(&name) && !lr_is_queue(route->inputs[0]))
            route->sink.raw_encoder = json_encoder_for(&name, formats);
        *out = LR_COPY_BYTES;
    } else if (!is_within(from == LR_FROM_DEFAULT ? formats : 1U << from, TYPED_FORMATS)) {
        *out = LR_COPY_TEXT;
    }
    return LR_OK;
}
