#include "stdlib/formats/package.h"

#include "runtime/base/vector.h"
#include "runtime/formats/libzip.h"

/* Real workbooks shrink ten or twenty times. One that grows more than this is held to the limit on
 * a record rather than to that on a file, so that a bomb costs little. */
enum { HIGHEST_REAL_RATIO = 100 };
enum { DRAIN_BYTES = 4096 };

struct lr_package {
    lr_context *cx;
    const lr_libzip *zip;
    zip_t *archive;
    zip_file_t *part;
    uint64_t packed;
    uint64_t unpacked;
};

static lr_status reject_zip(const lr_package *package, zip_error_t *error)
{
    if (package->zip->zip_error_code_zip(error) == ZIP_ER_MEMORY)
        return LR_NOMEM;
    return lr_reject(package->cx, "%s", package->zip->zip_error_strerror(error));
}

/* Puts what was being read in front of a rejection's reason. */
static lr_status explain(lr_context *cx, lr_status status, const char *what, const char *path)
{
    if (status == LR_REJECT)
        lr_fault_set(&cx->fault, cx->fault.code, "%s%s: %s", what, path, cx->fault.message);
    return status;
}

static void close_package(void *object)
{
    const lr_package *package = object;
    package->zip->zip_discard(package->archive);
}

lr_status lr_package_open(lr_context *cx, lr_text bytes, lr_package **out)
{
    if (lr_text_starts_with(bytes, LR_TEXT("\xD0\xCF\x11\xE0")))
        return lr_reject(cx, "this is an .xls file, or has a password; save it as a plain .xlsx");
    lr_package *package = *out = LR_NEW(&cx->arena, lr_package);
    if (!package)
        return LR_NOMEM;
    const lr_libzip *zip = lr_libzip_load(&cx->fault);
    if (!zip)
        return LR_REJECT;
    *package = (lr_package){ .cx = cx, .zip = zip, .packed = bytes.length };
    zip_error_t error;
    zip->zip_error_init(&error);
    zip_source_t *source = zip->zip_source_buffer_create(bytes.data, bytes.length, 0, &error);
    if (source)
        package->archive = zip->zip_open_from_source(source, ZIP_RDONLY, &error);
    if (!package->archive)
        zip->zip_source_free(source);
    const lr_status status = package->archive ? lr_arena_defer(&cx->arena, close_package, package)
                                              : reject_zip(package, &error);
    zip->zip_error_fini(&error);
    return explain(cx, status, "this is not an .xlsx workbook", "");
}

static lr_status read_part(void *source, char *bytes, size_t *size)
{
    lr_package *package = source;
    lr_context *cx = package->cx;
    const zip_int64_t count = package->zip->zip_fread(package->part, bytes, *size);
    if (count < 0)
        return reject_zip(package, package->zip->zip_file_get_error(package->part));
    *size = (size_t)count;
    package->unpacked += *size;
    if (package->unpacked > cx->limits.blob_bytes)
        return lr_reject_limit(cx, blob_bytes);
    if (package->unpacked > cx->limits.record_bytes &&
        package->unpacked / HIGHEST_REAL_RATIO > package->packed)
        return lr_reject_limit(cx, record_bytes);
    return LR_OK;
}

static lr_status parse_open_part(lr_package *package, const lr_sax_handlers *handlers, void *state)
{
    lr_sax_input input = { .read = read_part, .source = package };
    LR_TRY(lr_sax_parse(package->cx, &input, handlers, state));
    /* The checksum is only compared at the very end. */
    char rest[DRAIN_BYTES];
    for (size_t size = sizeof rest; size > 0;)
        LR_TRY(read_part(package, rest, &size));
    return LR_OK;
}

lr_status lr_package_parse(lr_package *package, const char *path, const lr_sax_handlers *handlers,
                           void *state)
{
    const lr_libzip *zip = package->zip;
    package->part = zip->zip_fopen(package->archive, path, ZIP_FL_NOCASE);
    const lr_status status = package->part
                                 ? parse_open_part(package, handlers, state)
                                 : reject_zip(package, zip->zip_get_error(package->archive));
    if (package->part)
        (void)zip->zip_fclose(package->part);
    return explain(package->cx, status, "cannot read the workbook's part ", path);
}

bool lr_is_tag(const char *name, const char *wanted)
{
    const char *colon = strchr(name, ':');
    return strcmp(colon ? colon + 1 : name, wanted) == 0;
}

const char *lr_attribute(lr_sax_attributes attributes, const char *wanted)
{
    for (; *attributes; attributes += 2)
        if (lr_is_tag(attributes[0], wanted) && !strstr(attributes[0], "xmlns:"))
            return attributes[1];
    return "";
}

typedef struct relationship_reader {
    lr_context *cx;
    lr_text folder; /* with its slash */
    lr_relationships *found;
} relationship_reader;

static const char *last_step(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static lr_status read_relationship(void *state, const char *name, lr_sax_attributes attributes)
{
    const relationship_reader *reader = state;
    if (!lr_is_tag(name, "Relationship"))
        return LR_OK;
    lr_arena *arena = &reader->cx->arena;
    const char *target = lr_attribute(attributes, "Target");
    const lr_relationship relationship = {
        .id = lr_arena_copy(arena, lr_text_of(lr_attribute(attributes, "Id"))),
        .type = lr_arena_copy(arena, lr_text_of(last_step(lr_attribute(attributes, "Type")))),
        .path = target[0] == '/' ? lr_arena_copy(arena, lr_text_of(target + 1))
                                 : lr_arena_printf(arena, "%.*s%s", (int)reader->folder.length,
                                                   reader->folder.data, target),
    };
    lr_relationships *found = reader->found;
    if (!relationship.id || !relationship.type || !relationship.path)
        return LR_NOMEM;
    return LR_APPEND(arena, found->items, found->count, found->capacity, relationship);
}

lr_status lr_package_relationships(lr_package *package, const char *path, lr_relationships *out)
{
    static const lr_sax_handlers handlers = { .open = read_relationship };
    const char *file = last_step(path);
    relationship_reader reader = { package->cx, { path, (size_t)(file - path) }, out };
    *out = (lr_relationships){ NULL };
    const char *list = lr_arena_printf(&package->cx->arena, "%.*s_rels/%s.rels",
                                       (int)reader.folder.length, path, file);
    return list ? lr_package_parse(package, list, &handlers, &reader) : LR_NOMEM;
}

const char *lr_related_path(const lr_relationships *relationships, const char *id_or_type)
{
    for (size_t i = 0; i < relationships->count; i++) {
        const lr_relationship *item = &relationships->items[i];
        if (strcmp(item->id, id_or_type) == 0 || strcmp(item->type, id_or_type) == 0)
            return item->path;
    }
    return NULL;
}
