#include "runtime/connectors/survey.h"

#include "runtime/connectors/address.h"
#include "runtime/connectors/files/files.h"
#include "runtime/connectors/google/google.h"
#include "runtime/data/schema/infer.h"
#include "runtime/data/schema/widen.h"
#include "runtime/engine/input_columns.h"
#include "runtime/formats/decode.h"
#include "runtime/formats/input_format.h"
#include "runtime/text/utf8.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_FILES = 1000, MAX_START_BYTES = 8192, READ_TIMEOUT_MS = 200 };

/* ---- Listing ---- */

typedef struct file_list {
    lr_input_files local; /* its arena holds the list too */
    LR_VECTOR(const char *) addresses;
    bool is_remote;
    bool has_pipe;
} file_list;

/* An address in a bucket stands for its first object. */
static lr_status list_files(const lr_source_request *request, file_list *out, lr_fault *fault)
{
    const lr_scheme *scheme = request->count > 0 ? lr_scheme_of(request->addresses[0]) : NULL;
    lr_arena *arena = &out->local.arena;
    out->is_remote = scheme == &lr_storage_scheme;
    for (size_t i = 0; i < request->count; i++) {
        if (out->is_remote)
            LR_TRY(LR_PUSH(arena, out->addresses, request->addresses[i]));
        else if (scheme == &lr_file_scheme)
            LR_TRY(lr_input_files_add(&out->local, request->addresses[i],
                                      &request->options.selection.files, fault));
    }
    for (size_t i = 0; i < out->local.count && out->addresses.count < MAX_FILES; i++) {
        const lr_input_file *file = &out->local.files[i];
        if (S_ISREG(file->status.st_mode) && !lr_is_standard_stream(file->path))
            LR_TRY(LR_PUSH(arena, out->addresses, file->path));
        else
            out->has_pipe = true;
    }
    return LR_OK;
}

static lr_input_format format_of(const lr_source_request *request, const char *address)
{
    return lr_input_format_for(&request->options.read_options, address, false);
}

static bool is_typed(lr_input_format format)
{
    return format == LR_FROM_AVRO || format == LR_FROM_PARQUET || format == LR_FROM_XLSX;
}

/* ---- Reading one file ---- */

typedef struct surveyed_file {
    lr_batch head;                  /* is empty, but has the origin once that has its columns */
    lr_context *cx;                 /* these are NULL unless the rows are scanned */
    lr_schema_inference *inference; /* of those rows */
    const lr_schema *scanned;       /* its result, if there were any */
    uint64_t row_count;
} surveyed_file;

static void release_file(surveyed_file *file)
{
    lr_batch_release(&file->head);
    lr_context_free(file->cx);
    lr_schema_inference_free(file->inference);
}

/* A record that the run will reject has no say in the types. */
static lr_status scan_batch(surveyed_file *file, const lr_batch *batch)
{
    lr_decoder decoder = lr_decoder_for(file->cx, batch, false);
    for (size_t i = 0; i < batch->count; i++) {
        lr_context_next_record(file->cx);
        lr_row row;
        lr_status status = lr_decode(&decoder, &batch->records[i], &row);
        if (status == LR_OK)
            status = lr_schema_inference_add(file->inference, file->cx, &row);
        if (status == LR_NOMEM && !file->cx->arena.over_limit)
            return status;
        file->row_count += status == LR_OK;
    }
    return LR_OK;
}

/* Gives LR_END once it has read enough. */
static lr_status read_batch(const lr_source_request *request, lr_source *source, lr_batch *batch,
                            surveyed_file *file, lr_fault *fault)
{
    const atomic_bool *is_stopping = request->options.environment.is_stopping;
    if (is_stopping && *is_stopping)
        return LR_CANCELLED;
    lr_batch_clear(batch);
    LR_TRY(source->ops->read(source, batch, READ_TIMEOUT_MS, fault));
    if (!batch->origin || !batch->origin->columns)
        return LR_OK;
    if (!file->head.origin) {
        const char *source_column = request->options.read_options.source_column;
        LR_TRY(lr_origin_add_source_column(batch->origin, source_column, fault));
        lr_batch_place(&file->head, batch->origin, 1);
    }
    return file->inference && batch->origin == file->head.origin ? scan_batch(file, batch) : LR_END;
}

/* The file needs releasing whatever this gives. */
static lr_status read_file(const lr_source_request *request, const char *address, bool needs_types,
                           surveyed_file *file, lr_fault *fault)
{
    *file = (surveyed_file){ .head.node = request->options.needs.node };
    if (needs_types && format_of(request, address) == LR_FROM_XLSX) {
        file->cx = lr_context_new(request->options.read_options.limits);
        file->inference = lr_schema_inference_new();
        if (!file->cx || !file->inference)
            return LR_NOMEM;
    }
    lr_source_options options = request->options;
    options.records_per_second = 0;
    options.environment.notice = NULL;
    lr_source *source = NULL;
    LR_TRY(lr_source_open(&address, 1, &options, &source, fault));
    lr_batch batch = { 0 };
    lr_status status = LR_OK;
    while (status == LR_OK)
        status = read_batch(request, source, &batch, file, fault);
    lr_batch_release(&batch);
    lr_fault ignored;
    (void)source->ops->close(source, &ignored);
    if (status != LR_END)
        return status;
    return file->row_count > 0
               ? lr_schema_inference_result(file->inference, LR_ALL_ROWS, &file->scanned)
               : LR_OK;
}

/* ---- For a table ---- */

static lr_status widen_by_file(const surveyed_file *file, lr_arena *arena, const lr_schema **all)
{
    const lr_origin *origin = file->head.origin;
    const lr_schema *record = file->scanned;
    if (origin && origin->schema &&
        !(record = lr_with_source_column(arena, origin->schema, origin->source_column)))
        return LR_NOMEM;
    if (record && !(*all = lr_schema_widen(arena, *all ? *all : record, record)))
        return LR_NOMEM;
    return LR_OK;
}

/* Each widening is a copy, so the one before it is let go. */
static lr_status find_types(const lr_source_request *request, const file_list *list,
                            lr_arena *arena, const lr_schema **out, lr_fault *fault)
{
    for (uint32_t i = 0; i < list->addresses.count; i++)
        if (list->has_pipe || !is_typed(format_of(request, list->addresses.items[i])))
            return LR_OK;
    lr_arena latest = { 0 };
    lr_status status = LR_OK;
    for (uint32_t i = 0; status == LR_OK && i < list->addresses.count; i++) {
        surveyed_file file;
        lr_arena next = { 0 };
        const lr_schema *before = *out;
        status = read_file(request, list->addresses.items[i], true, &file, fault);
        if (status == LR_OK)
            status = widen_by_file(&file, &next, out);
        release_file(&file);
        if (*out != before)
            lr_arena_swap(&latest, &next);
        lr_arena_release(&next);
    }
    lr_arena_adopt(arena, &latest);
    return status;
}

lr_status lr_survey_types(const lr_source_request *request, lr_arena *arena, const lr_schema **out,
                          lr_fault *fault)
{
    *out = NULL;
    file_list list = { 0 };
    lr_status status = list_files(request, &list, fault);
    if (status == LR_OK)
        status = find_types(request, &list, arena, out, fault);
    lr_arena_release(&list.local.arena);
    return status;
}

/* ---- For the outputs that take a sample ---- */

/* The start of a file of CSV, up to the line end after its header. The files of a folder mostly
 * share that, and comparing it costs far less than opening them as a source. */
typedef struct file_start {
    char bytes[MAX_START_BYTES];
    size_t length;
} file_start;

static void read_start(const char *path, file_start *out)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t length = descriptor < 0 ? 0 : pread(descriptor, out->bytes, sizeof out->bytes, 0);
    out->length = length > 0 ? (size_t)length : 0;
    if (descriptor >= 0)
        close(descriptor);
}

/* Leaves it empty unless the header is there just as the origin has it. */
static void cut_after_header(file_start *start, const lr_origin *origin)
{
    const lr_text header = origin && origin->header.data ? origin->header : LR_TEXT("");
    const size_t at = lr_text_find((lr_text){ start->bytes, start->length }, header, 0);
    const size_t end = header.length > 0 && at != LR_NO_POSITION ? at + header.length : SIZE_MAX;
    const bool ends_line =
        end < start->length && (start->bytes[end] == '\n' || start->bytes[end] == '\r');
    start->length = ends_line ? end + 1 : 0;
}

typedef struct output_survey {
    const lr_source_request *request;
    const lr_output *outputs;
    bool needs_types;
    bool has_one_file;
    bool is_remote;
    file_start last_start;
} output_survey;

/* A sample of all the rows tells more than their scan does, since it comes after the steps. */
static lr_status tell_outputs(output_survey *self, const char *address)
{
    const lr_input_format format = format_of(self->request, address);
    const bool is_scanned = self->needs_types && format == LR_FROM_XLSX;
    const bool has_header = is_typed(format) || lr_is_delimited(format);
    if (!is_scanned && (self->has_one_file || self->is_remote || !has_header))
        return LR_OK;
    file_start start = { .length = 0 };
    if (lr_is_delimited(format))
        read_start(address, &start);
    const lr_text known = { self->last_start.bytes, self->last_start.length };
    if (known.length > 0 && lr_text_starts_with((lr_text){ start.bytes, start.length }, known))
        return LR_OK;
    surveyed_file file;
    lr_fault ignored;
    lr_status status = read_file(self->request, address, self->needs_types, &file, &ignored);
    if (status == LR_OK && (!self->has_one_file || file.row_count >= LR_SAMPLE_ROWS))
        status = lr_expect_input(self->request->options.needs.plan, self->outputs, &file.head,
                                 file.scanned);
    cut_after_header(&start, file.head.origin);
    self->last_start = start;
    release_file(&file);
    return status;
}

lr_status lr_survey_for_outputs(const lr_source_request *request, const lr_output *outputs,
                                bool needs_types)
{
    file_list list = { 0 };
    lr_fault ignored;
    lr_status status = list_files(request, &list, &ignored);
    const uint32_t count = status == LR_OK ? list.addresses.count : 0;
    output_survey self = { request, outputs, needs_types, count == 1, list.is_remote };
    for (uint32_t i = 0; i < count && status != LR_NOMEM && status != LR_CANCELLED; i++)
        status = tell_outputs(&self, list.addresses.items[i]);
    lr_arena_release(&list.local.arena);
    return status == LR_NOMEM || status == LR_CANCELLED ? status : LR_OK;
}
