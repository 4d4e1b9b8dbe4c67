/* The input is a Parquet footer. It goes into a file after the same bytes as pages, and is taken
 * through all of lariat's own parsing. DuckDB, which is not ours to fuzz, is not called. */
#include "runtime/base/files.h"
#include "runtime/data/schema/infer.h"
#include "runtime/formats/parquet/pages.h"
#include "runtime/formats/parquet/read_schema.h"
#include "runtime/formats/parquet/write_schema.h"
#include "runtime/json/spread.h"
#include "tests/fuzz/target.h"

#include <sys/mman.h>
#include <unistd.h>

static int open_file(lr_text bytes)
{
    const int descriptor = memfd_create("fuzz", MFD_CLOEXEC);
    require(descriptor >= 0 && lr_write_at(descriptor, 0, bytes.data, bytes.length),
            "cannot make a file");
    return descriptor;
}

static lr_status read_schema(lr_context *cx, int descriptor, lr_parquet_footer *footer,
                             lr_parquet_column *root, lr_parquet_elements *plain)
{
    lr_buffer bytes = lr_scratch(cx);
    *plain = (lr_parquet_elements){ lr_scratch(cx) };
    LR_TRY(lr_parquet_read_footer(descriptor, UINT64_MAX, &bytes, footer, &cx->fault));
    return lr_parquet_read_schema(footer->elements, &cx->limits, &cx->arena, root, plain,
                                  &cx->fault);
}

static void walk_pages(lr_context *cx, int descriptor, lr_parquet_footer footer)
{
    lr_buffer bytes = lr_scratch(cx);
    lr_parquet_row_groups moved = { 0 };
    for (lr_parquet_row_group group; lr_parquet_next_row_group(&footer, &group);) {
        lr_parquet_chunk chunk;
        lr_parquet_page_totals totals;
        while (lr_parquet_next_chunk(&footer, &group, &chunk, &cx->fault) == LR_OK &&
               lr_parquet_check_pages(descriptor, &chunk, &bytes, &totals, &cx->fault) == LR_OK) {
            require(chunk.start + chunk.size <= footer.pages_end, "a chunk is outside the pages");
            lr_parquet_add_chunk(&moved, &chunk, &(lr_parquet_placement){ .shift = -chunk.start });
        }
        lr_parquet_close_row_group(&moved, group.row_count);
    }
    lr_parquet_row_groups_release(&moved);
}

/* A file without rows, or empty text if the record passes a limit. */
static lr_text write_file(lr_context *cx, const lr_schema *record, lr_parquet_row_groups *groups)
{
    lr_parquet_column root;
    lr_parquet_file_schema schema;
    lr_buffer file = lr_scratch(cx);
    if (lr_parquet_plan_columns(cx, record, &root) != LR_OK)
        return LR_TEXT("");
    lr_buffer_string(&file, LR_PARQUET_MAGIC);
    require_ok(cx, lr_parquet_write_schema(&root, &cx->arena, &schema));
    require_ok(cx, lr_parquet_write_footer(&schema.elements, groups, &file, &cx->fault));
    return lr_buffer_view(&file);
}

/* What lariat writes, it reads as a schema that it would write in the same way. */
static void require_round_trip(lr_context *cx, const lr_schema *record)
{
    const lr_text first = write_file(cx, record, &(lr_parquet_row_groups){ 0 });
    if (first.length == 0)
        return;
    const int descriptor = open_file(first);
    lr_parquet_footer footer;
    lr_parquet_column root;
    lr_parquet_elements plain;
    require_ok(cx, read_schema(cx, descriptor, &footer, &root, &plain));
    close(descriptor);
    require_same("a schema that is written twice",
                 write_file(cx, root.type, &(lr_parquet_row_groups){ 0 }), first);
}

static void run(lr_context *cx, lr_text input)
{
    lr_buffer file = lr_scratch(cx);
    lr_buffer_string(&file, LR_PARQUET_MAGIC);
    lr_buffer_text(&file, input);
    lr_buffer_text(&file, input);
    lr_buffer_append(&file, &(uint32_t){ (uint32_t)input.length }, sizeof(uint32_t));
    lr_buffer_string(&file, LR_PARQUET_MAGIC);
    const int descriptor = open_file(lr_buffer_view(&file));
    lr_parquet_footer footer;
    lr_parquet_column root;
    lr_parquet_elements plain;
    const lr_status status = read_schema(cx, descriptor, &footer, &root, &plain);
    require(status == LR_OK || status == LR_IO, "the footer gave the status %d", status);
    if (status == LR_OK) {
        require_round_trip(cx, root.type);
        walk_pages(cx, descriptor, footer);
    }
    close(descriptor);
}

/* The footer of a file with the columns of the example's first record, and one chunk. */
static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    enum { SIZE_FIELD = 7, OFFSET_FIELD = 9, CHUNK_BYTES = 32 };
    lr_schema_inference *inference = lr_schema_inference_new();
    lr_row row;
    const lr_schema *record = NULL;
    if (inference && lr_text_starts_with(example.recipe, LR_TEXT("parse-as-")) &&
        lr_json_read_row(cx, fuzz_take(cx, &example.records, LR_TEXT("\n")), &row) == LR_OK &&
        lr_schema_inference_add(inference, cx, &row) == LR_OK &&
        lr_schema_inference_result(inference, LR_ALL_ROWS, &record) == LR_OK) {
        lr_parquet_row_groups groups = { 0 };
        lr_parquet_chunk chunk = { 0 };
        chunk.metadata.fields[SIZE_FIELD] = lr_thrift_i64(CHUNK_BYTES);
        chunk.metadata.fields[OFFSET_FIELD] = lr_thrift_i64(LR_PARQUET_MAGIC_SIZE);
        lr_parquet_add_chunk(&groups, &chunk, &(lr_parquet_placement){ 0 });
        lr_parquet_close_row_group(&groups, 1);
        const lr_text file = write_file(cx, record, &groups);
        lr_parquet_row_groups_release(&groups);
        if (file.length > 0)
            consume(lr_text_slice(file, LR_PARQUET_MAGIC_SIZE,
                                  file.length - sizeof(uint32_t) - LR_PARQUET_MAGIC_SIZE));
    }
    lr_schema_inference_free(inference);
}

const fuzz_target fuzz_parquet = { "parquet", run, seed };
