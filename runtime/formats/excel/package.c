#include "runtime/formats/excel/package.h"

#include "runtime/formats/libzip.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Real workbooks shrink ten or twenty times. One that grows more than this is held to a lower
 * limit, so that a bomb costs little. */
enum { HIGHEST_REAL_RATIO = 100 };
enum { SAMPLE_BYTES = 4096 };

/* ---- Files of other kinds ---- */

static bool contains(lr_text text, lr_text wanted)
{
    return memmem(text.data, text.length, wanted.data, wanted.length) != NULL;
}

/* Both an .xls file and an encrypted .xlsx are compound files, whose directory tells them apart. */
#define COMPOUND_MARK LR_TEXT("\xD0\xCF\x11\xE0")

/* Where the directory starts if this is the start of a compound file, or else 0. */
static uint64_t find_directory(lr_text start)
{
    enum { SECTOR_SHIFT_AT = 30, FIRST_SECTOR_AT = 48, HEADER_BYTES = 512, LARGEST_SHIFT = 12 };
    if (start.length < HEADER_BYTES || !lr_text_starts_with(start, COMPOUND_MARK))
        return 0;
    const uint8_t shift = (uint8_t)start.data[SECTOR_SHIFT_AT];
    return (lr_load32(start.data + FIRST_SECTOR_AT) + UINT64_C(1)) << MIN(shift, LARGEST_SHIFT);
}

static lr_status reject_other_kind(lr_context *cx, lr_text start, lr_text directory)
{
    const lr_text text = lr_text_trim(lr_text_without_mark(start));
    if (start.length == 0)
        return lr_reject(cx, "this is not an .xlsx workbook: the file is empty");
    if (lr_text_starts_with(start, COMPOUND_MARK)) {
        if (contains(directory, LR_TEXT("E\0n\0c\0r\0y\0p\0t\0")) ||
            contains(directory, LR_TEXT("D\0a\0t\0a\0S\0p\0a\0c\0e\0s\0")))
            return lr_reject(cx, "this workbook is encrypted with a password; save it without one");
        return lr_reject(cx, "this is an old .xls file%s; save it as .xlsx",
                         contains(directory, LR_TEXT("o\0o\0k\0"))
                             ? ""
                             : ", or another Office file that is old or has a password");
    }
    if (!lr_text_starts_with(text, LR_TEXT("<")))
        return LR_OK;
    return lr_reject(cx, "this is not an .xlsx workbook but %s; open it and save it as .xlsx",
                     contains(text, LR_TEXT("<Workbook")) ? "an XML Spreadsheet 2003"
                     : contains(text, LR_TEXT("<?xml")) && !contains(text, LR_TEXT("html"))
                         ? "XML"
                         : "an HTML page");
}

/* ---- Opening ---- */

static lr_status reject_zip(const lr_package *package, zip_error_t *error)
{
    if (package->zip->zip_error_code_zip(error) == ZIP_ER_MEMORY)
        return LR_NOMEM;
    return lr_reject(package->cx, "%s", package->zip->zip_error_strerror(error));
}

static void close_package(void *object)
{
    const lr_package *package = object;
    package->zip->zip_discard(package->archive);
}

static lr_status new_package(lr_context *cx, uint64_t size, lr_package **out)
{
    const lr_libzip *zip = lr_libzip_load(&cx->fault);
    if (!zip)
        return LR_REJECT;
    *out = LR_NEW(&cx->arena, lr_package);
    if (!*out)
        return LR_NOMEM;
    **out = (lr_package){ .cx = cx, .zip = zip, .packed_bytes = size };
    return LR_OK;
}

/* Takes over the source, which is NULL if memory ran out. */
static lr_status open_archive(lr_package *package, zip_source_t *source, lr_text start)
{
    lr_context *cx = package->cx;
    const lr_libzip *zip = package->zip;
    if (!source)
        return LR_NOMEM;
    zip_error_t error;
    zip->zip_error_init(&error);
    package->archive = zip->zip_open_from_source(source, ZIP_RDONLY, &error);
    if (!package->archive)
        zip->zip_source_free(source);
    const lr_status status = package->archive ? lr_arena_defer(&cx->arena, close_package, package)
                                              : reject_zip(package, &error);
    zip->zip_error_fini(&error);
    if (status != LR_REJECT)
        return status;
    if (lr_text_starts_with(start, LR_TEXT("PK")))
        return lr_reject(cx, "the workbook is damaged or cut short: %s", cx->fault.message);
    return lr_reject(cx, "this is not an .xlsx workbook%s",
                     memchr(start.data, '\0', start.length)
                         ? ""
                         : " but text; if that is CSV or TSV, say so with --from");
}

static lr_text sample_at(lr_text bytes, uint64_t offset)
{
    offset = MIN(offset, bytes.length);
    return lr_text_slice(bytes, offset, MIN(offset + SAMPLE_BYTES, bytes.length));
}

lr_status lr_package_open_bytes(lr_context *cx, lr_text bytes, lr_package **out)
{
    const lr_text start = sample_at(bytes, 0);
    LR_TRY(reject_other_kind(cx, start, sample_at(bytes, find_directory(start))));
    LR_TRY(new_package(cx, bytes.length, out));
    return open_archive(
        *out, (*out)->zip->zip_source_buffer_create(bytes.data, bytes.length, 0, NULL), start);
}

lr_status lr_package_open_file(lr_context *cx, int descriptor, lr_package **out)
{
    char first[SAMPLE_BYTES];
    struct stat file;
    const ssize_t length = pread(descriptor, first, sizeof first, 0);
    if (length < 0 || fstat(descriptor, &file) != 0)
        return lr_reject(cx, "%s", strerror(errno));
    const lr_text start = { first, (size_t)length };
    char directory[SAMPLE_BYTES];
    const ssize_t listed =
        pread(descriptor, directory, sizeof directory, (off_t)find_directory(start));
    LR_TRY(reject_other_kind(cx, start, (lr_text){ directory, (size_t)MAX(listed, 0) }));
    LR_TRY(new_package(cx, (uint64_t)file.st_size, out));
    (*out)->is_streamed = true;
    zip_source_t *source = lr_zip_file_source((*out)->zip, descriptor);
    return source ? open_archive(*out, source, start) : lr_reject(cx, "%s", strerror(errno));
}

/* ---- Entries ---- */

/* Some writers on Windows name entries with backslashes. Negative if there is no such entry. */
static zip_int64_t locate(const lr_package *package, const char *path)
{
    const zip_int64_t index = package->zip->zip_name_locate(package->archive, path, ZIP_FL_NOCASE);
    char *other = index < 0 ? lr_arena_copy(&package->cx->arena, lr_text_of(path)) : NULL;
    for (char *slash = other; slash && (slash = strchr(slash, '/'));)
        *slash = '\\';
    return other ? package->zip->zip_name_locate(package->archive, other, ZIP_FL_NOCASE) : index;
}

bool lr_package_has(const lr_package *package, const char *path)
{
    return locate(package, path) >= 0;
}

lr_status lr_package_entry_open(lr_package *package, const char *path, bool may_stream,
                                lr_package_entry *out)
{
    const lr_libzip *zip = package->zip;
    *out = (lr_package_entry){ package, .is_streamed = may_stream && package->is_streamed };
    const zip_int64_t index = locate(package, path);
    zip_stat_t facts;
    if (index >= 0 && zip->zip_stat_index(package->archive, (zip_uint64_t)index, 0, &facts) == 0) {
        out->size = facts.size;
        out->file = zip->zip_fopen_index(package->archive, (zip_uint64_t)index, 0);
    }
    return out->file ? LR_OK : reject_zip(package, zip->zip_get_error(package->archive));
}

static lr_status check_limits(const lr_package_entry *entry)
{
    const lr_package *package = entry->package;
    lr_context *cx = package->cx;
    const uint64_t unpacked = entry->is_streamed ? entry->read_bytes : package->held_bytes;
    const bool is_bomb = unpacked / HIGHEST_REAL_RATIO > package->packed_bytes;
    if (unpacked > cx->limits.blob_bytes && (is_bomb || !entry->is_streamed))
        return lr_reject_limit(cx, blob_bytes);
    if (unpacked > cx->limits.record_bytes && is_bomb && !entry->is_streamed)
        return lr_reject_limit(cx, record_bytes);
    return LR_OK;
}

lr_status lr_package_entry_read(lr_package_entry *entry, char *bytes, size_t *size)
{
    lr_package *package = entry->package;
    const zip_int64_t count = package->zip->zip_fread(entry->file, bytes, *size);
    if (count < 0)
        return reject_zip(package, package->zip->zip_file_get_error(entry->file));
    *size = (size_t)count;
    entry->read_bytes += *size;
    package->held_bytes += entry->is_streamed ? 0 : *size;
    return check_limits(entry);
}

void lr_package_entry_release(lr_package_entry *entry)
{
    if (entry->file)
        (void)entry->package->zip->zip_fclose(entry->file);
    entry->file = NULL;
}
