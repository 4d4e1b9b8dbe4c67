/* Each member is pushed through a framer of its own, so it has its own format, header and record
 * numbers, and may itself be compressed, a workbook or another zip. */
#include "runtime/formats/archive.h"

#include "runtime/formats/libzip.h"
#include "runtime/formats/option_check.h"
#include "runtime/formats/splitter.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MAX_NESTING = 2,
    /* Deflate cannot do better. More takes members that overlap, or packing within packing. */
    MAX_RATIO = 1032,
    DOS_HIDDEN = 2,
    UNIX_MODE_SHIFT = 16,
};

typedef struct member {
    const char *name; /* within the archive */
    uint64_t index;
    uint64_t packed_size;
    uint64_t size;
} member;

typedef struct lr_archive {
    lr_file_reader reader;
    lr_framer *framer;
    const lr_libzip *zip;
    zip_t *handle;
    member *members;
    size_t count;
    uint64_t packed_size; /* of them all */

    struct lr_archive *outermost; /* itself, unless it is a member of another */
    uint32_t nesting;
    uint64_t file_size;
    uint64_t unpacked_bytes; /* counted in the outermost */

    size_t at;
    uint64_t earlier_packed_size;
    zip_file_t *file; /* NULL between members */
    lr_framer *member_framer;
    uint64_t read_bytes;
} lr_archive;

static lr_status fail_with(const lr_archive *self, zip_error_t *error, lr_fault *fault)
{
    switch (self->zip->zip_error_code_zip(error)) {
    case ZIP_ER_MEMORY:
        return LR_NOMEM;
    case ZIP_ER_NOZIP:
        return lr_fail(fault, LR_IO, "it starts as a zip or a workbook does, but is cut short");
    case ZIP_ER_MULTIDISK:
        return lr_fail(fault, LR_IO, "it is one part of a split zip; unpack that first");
    default:
        return lr_fail(fault, LR_IO, "its zip data is damaged (%s)",
                       self->zip->zip_error_strerror(error));
    }
}

static lr_status open_zip(lr_archive *self, int descriptor, lr_fault *fault)
{
    const lr_libzip *zip = self->zip = lr_libzip_load(fault);
    if (!zip)
        return LR_IO;
    zip_source_t *source = lr_zip_file_source(zip, descriptor);
    if (!source)
        return lr_fail(fault, LR_IO, "%s", strerror(errno));
    zip_error_t error;
    zip->zip_error_init(&error);
    self->handle = zip->zip_open_from_source(source, ZIP_RDONLY, &error);
    const lr_status status = self->handle ? LR_OK : fail_with(self, &error, fault);
    if (!self->handle)
        zip->zip_source_free(source);
    zip->zip_error_fini(&error);
    return status;
}

/* ---- The list of members ---- */

static bool has_member(const lr_archive *self, const char *name)
{
    return self->zip->zip_name_locate(self->handle, name, ZIP_FL_NOCASE) >= 0;
}

/* Many kinds of document are a zip inside. */
static lr_status refuse_document(const lr_archive *self, lr_fault *fault)
{
    static const struct {
        const char *members[2];
        const char *title;
    } documents[] = {
        { { "[Content_Types].xml", "word/document.xml" }, "a Word document" },
        { { "[Content_Types].xml", "ppt/presentation.xml" }, "a PowerPoint presentation" },
        { { "mimetype", "content.xml" }, "an OpenDocument file (.ods or .odt)" },
        { { "mimetype", "META-INF/container.xml" }, "an e-book" },
        { { "Index/Document.iwa", "Index/Metadata.iwa" }, "a file of Apple's Numbers or Pages" },
    };
    for (size_t i = 0; i < LR_COUNT(documents); i++)
        if (has_member(self, documents[i].members[0]) && has_member(self, documents[i].members[1]))
            return lr_fail(fault, LR_IO,
                           "it is %s, which lariat does not read; save its table as .xlsx or CSV",
                           documents[i].title);
    return has_member(self, "[Content_Types].xml") || has_member(self, "xl/workbook.xml")
               ? LR_MISMATCH
               : LR_OK;
}

/* As in a folder, these are the names that start with `.` or `_`, at any level. */
static bool is_hidden(const char *name)
{
    for (const char *part = name; *part;) {
        const lr_text text = { part, strcspn(part, "/\\") };
        if ((*part == '.' || *part == '_') && !lr_text_is(text, ".") && !lr_text_is(text, ".."))
            return true;
        part += text.length + (part[text.length] != '\0');
    }
    return false;
}

static bool is_passed_over(const lr_archive *self, const zip_stat_t *entry)
{
    const size_t length = strlen(entry->name);
    uint8_t system = 0;
    uint32_t attributes = 0;
    (void)self->zip->zip_file_get_external_attributes(self->handle, entry->index, 0, &system,
                                                      &attributes);
    const bool is_folder = length > 0 && strchr("/\\", entry->name[length - 1]);
    const bool is_link = system == ZIP_OPSYS_UNIX && S_ISLNK(attributes >> UNIX_MODE_SHIFT);
    return is_folder || is_link || is_hidden(entry->name) ||
           (system != ZIP_OPSYS_UNIX && (attributes & DOS_HIDDEN));
}

static lr_status check_member(const lr_archive *self, const zip_stat_t *entry, lr_fault *fault)
{
    if (entry->encryption_method != ZIP_EM_NONE)
        return lr_fail(fault, LR_IO,
                       "its member `%s` is encrypted; unpack it with the password first",
                       entry->name);
    if (!self->zip->zip_compression_method_supported(entry->comp_method, 0))
        return lr_fail(fault, LR_IO, "its member `%s` is compressed with %s; unpack it first",
                       entry->name,
                       entry->comp_method == ZIP_CM_DEFLATE64 ? "Deflate64, which lariat lacks"
                                                              : "a method that lariat lacks");
    return LR_OK;
}

static int compare_members(const void *a, const void *b)
{
    const member *first = a;
    const member *second = b;
    const int order = strcmp(first->name, second->name);
    return order != 0 ? order : (first->index > second->index) - (first->index < second->index);
}

static lr_status list_members(lr_archive *self, lr_fault *fault)
{
    const uint64_t count = (uint64_t)self->zip->zip_get_num_entries(self->handle, 0);
    self->members = calloc(count + 1, sizeof *self->members);
    if (!self->members)
        return LR_NOMEM;
    for (uint64_t i = 0; i < count; i++) {
        zip_stat_t entry;
        if (self->zip->zip_stat_index(self->handle, i, 0, &entry) != 0)
            return fail_with(self, self->zip->zip_get_error(self->handle), fault);
        if (is_passed_over(self, &entry))
            continue;
        LR_TRY(check_member(self, &entry, fault));
        self->members[self->count++] = (member){ entry.name, i, entry.comp_size, entry.size };
        self->packed_size += entry.comp_size;
    }
    qsort(self->members, self->count, sizeof *self->members, compare_members);
    if (self->count == 0 && count > 0)
        self->framer->notice = lr_arena_printf(&self->framer->arena,
                                               "%s has only folders, links and names that start "
                                               "with `.` or `_`, which are passed over",
                                               self->framer->origin->name);
    return LR_OK;
}

static lr_status check_options(const lr_archive *self, lr_fault *fault)
{
    const lr_read_options *read_options = &self->framer->read_options;
    lr_option_check check = { 0 };
    for (size_t i = 0; i < self->count && self->count > 1 && !self->framer->is_one_of_several; i++)
        lr_option_check_add_name(&check, read_options, self->members[i].name);
    return lr_option_check_finish(&check, read_options, fault);
}

/* ---- Reading them ---- */

static lr_status open_member(lr_archive *self, lr_fault *fault)
{
    const lr_framer *outer = self->framer;
    const member *next = &self->members[self->at];
    lr_buffer name = { 0 };
    lr_buffer_printf(&name, "%s/%s", outer->origin->name, next->name);
    lr_buffer_put(&name, '\0');
    const lr_status status =
        name.failed ? LR_NOMEM
                    : lr_framer_new(&outer->read_options, name.data, &self->member_framer, fault);
    lr_buffer_release(&name);
    LR_TRY(status);
    self->member_framer->archive = self;
    self->member_framer->is_one_of_several = outer->is_one_of_several || self->count > 1;
    /* The one member of `sales.csv.zip` may have any name. */
    if (self->member_framer->named_format == LR_FROM_DEFAULT && self->count == 1)
        self->member_framer->named_format = outer->named_format;
    self->read_bytes = 0;
    self->file = self->zip->zip_fopen_index(self->handle, next->index, 0);
    if (self->file)
        return LR_OK;
    return lr_framer_blame(self->member_framer,
                           fail_with(self, self->zip->zip_get_error(self->handle), fault), fault);
}

static void close_member(lr_archive *self)
{
    lr_framer_free(self->member_framer);
    if (self->file)
        (void)self->zip->zip_fclose(self->file);
    self->member_framer = NULL;
    self->file = NULL;
}

static lr_status feed_member(lr_archive *self, lr_fault *fault)
{
    const member *current = &self->members[self->at];
    char *room = lr_framer_room(self->member_framer);
    if (!room)
        return LR_NOMEM;
    const int64_t size = self->zip->zip_fread(self->file, room, LR_BATCH_BYTES);
    if (size < 0)
        return fail_with(self, self->zip->zip_file_get_error(self->file), fault);
    if (size == 0)
        lr_framer_end(self->member_framer);
    else
        lr_framer_fill(self->member_framer, (size_t)size);
    self->read_bytes += (uint64_t)size;
    const double part =
        self->read_bytes < current->size ? (double)self->read_bytes / (double)current->size : 1;
    const double packed = (double)self->earlier_packed_size + part * (double)current->packed_size;
    self->reader.progress =
        packed < (double)self->packed_size ? packed / (double)self->packed_size : 1;
    return LR_OK;
}

static lr_status count_unpacked(lr_archive *outermost, uint64_t size, lr_fault *fault)
{
    const lr_limits *limits = outermost->framer->read_options.limits;
    outermost->unpacked_bytes += size;
    if (outermost->unpacked_bytes <= limits->blob_bytes ||
        outermost->unpacked_bytes / MAX_RATIO <= outermost->file_size)
        return LR_OK;
    lr_limit_describe(limits, LR_LIMIT_blob_bytes, fault);
    return lr_fail(fault, LR_IO, "it grows over a thousand times when unpacked, to %s",
                   fault->message);
}

static lr_status read_member(lr_archive *self, lr_batch *batch, lr_fault *fault)
{
    lr_framer *framer = self->member_framer;
    if (lr_framer_needs_input(framer))
        LR_TRY(lr_framer_blame(framer, feed_member(self, fault), fault));
    const uint64_t before = framer->text_offset;
    LR_TRY(lr_framer_next(framer, batch, fault));
    self->framer->notice = lr_framer_take_notice(framer);
    return lr_framer_blame(self->outermost->framer,
                           count_unpacked(self->outermost, framer->text_offset - before, fault),
                           fault);
}

static lr_status read_archive(lr_file_reader *reader, lr_batch *batch, lr_fault *fault)
{
    lr_archive *self = (lr_archive *)reader;
    if (self->at == self->count)
        return LR_END;
    if (!self->file)
        LR_TRY(open_member(self, fault));
    const lr_status status = read_member(self, batch, fault);
    if (status != LR_END)
        return status;
    self->framer->notice = NULL;
    close_member(self);
    self->earlier_packed_size += self->members[self->at++].packed_size;
    return LR_OK;
}

static void close_archive(lr_file_reader *reader)
{
    lr_archive *self = (lr_archive *)reader;
    close_member(self);
    if (self->handle)
        self->zip->zip_discard(self->handle);
    free(self->members);
    free(self);
}

static lr_status set_up(lr_archive *self, lr_fault *fault)
{
    const int descriptor = self->framer->file.descriptor;
    const lr_archive *outer = self->framer->archive;
    self->outermost = outer ? outer->outermost : self;
    self->nesting = outer ? outer->nesting + 1 : 1;
    struct stat status;
    self->file_size = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    LR_TRY(open_zip(self, descriptor, fault));
    LR_TRY(refuse_document(self, fault));
    if (self->nesting > MAX_NESTING)
        return lr_fail(fault, LR_IO, "it is a zip within a zip within a zip; unpack it first");
    LR_TRY(list_members(self, fault));
    return check_options(self, fault);
}

lr_status lr_open_archive(lr_framer *framer, lr_file_reader **out, lr_fault *fault)
{
    lr_archive *self = calloc(1, sizeof *self);
    if (!self)
        return LR_NOMEM;
    *self = (lr_archive){ { .next = read_archive, .close = close_archive }, .framer = framer };
    const lr_status status = set_up(self, fault);
    if (status == LR_OK)
        *out = &self->reader;
    else
        close_archive(&self->reader);
    return status;
}
