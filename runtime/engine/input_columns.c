#include "runtime/engine/input_columns.h"

#include "runtime/data/schema/infer.h"
#include "runtime/engine/column_finder.h"

#define CELL_TYPES                                                                                 \
    (LR_A(NULL) | LR_A(BOOLEAN) | LR_A(LONG) | LR_A(DOUBLE) | LR_A(STRING) | LR_A(DATE) |          \
     LR_A(TIME) | LR_A(DATETIME))

static const lr_schema string_type = { LR_SCHEMA_STRING };

const lr_schema *lr_with_source_column(lr_arena *arena, const lr_schema *declared, lr_text name)
{
    if (name.length == 0)
        return declared;
    lr_schema *record = lr_schema_new(arena, LR_SCHEMA_RECORD);
    lr_field *fields = LR_NEW_ARRAY(arena, lr_field, declared->count + 1);
    if (!record || !fields)
        return NULL;
    for (; record->count < declared->count; record->count++)
        fields[record->count] = declared->fields[record->count];
    fields[record->count++] = (lr_field){ name, name, &string_type };
    record->fields = fields;
    return record;
}

/* ---- The columns of an origin ---- */

static lr_status add_column(lr_arena *arena, lr_text name, const lr_schema *type,
                            lr_expected_columns *out)
{
    return LR_PUSH(arena, out->columns, (lr_expected_column){ name, .type = type });
}

static lr_status add_fields(lr_arena *arena, const lr_schema *record, lr_expected_columns *out)
{
    const lr_expected_columns *fields = lr_expect_fields(arena, record);
    if (fields)
        *out = *fields;
    return fields ? LR_OK : LR_NOMEM;
}

/* A header names the fields of CSV, which are text, or the cells of a sheet. */
static lr_status add_header(lr_arena *arena, const lr_origin *origin, lr_expected_columns *out)
{
    const lr_schema *type = origin->row_reader ? NULL : lr_schema_or_null(arena, &string_type);
    if (!type && !origin->row_reader)
        return LR_NOMEM;
    for (uint32_t i = 0; i < origin->column_count; i++)
        LR_TRY(LR_PUSH(arena, out->columns,
                       (lr_expected_column){ origin->columns[i], type ? 0 : CELL_TYPES, type }));
    return LR_OK;
}

static lr_status describe(lr_arena *arena, const lr_node *source, const lr_origin *origin,
                          lr_expected_columns *out)
{
    static const lr_schema bytes_type = { LR_SCHEMA_BYTES };
    static const lr_schema long_type = { LR_SCHEMA_LONG };
    if (origin->row_reader && origin->schema) {
        LR_TRY(add_fields(arena, origin->schema, out));
    } else if (!origin->row_reader && (source->takes_bytes || origin->format == LR_FROM_BLOB)) {
        LR_TRY(add_column(arena, LR_TEXT("body"), &bytes_type, out));
    } else if (origin->format == LR_FROM_LINES) {
        if (source->hint.has_offset)
            LR_TRY(add_column(arena, LR_TEXT("offset"), &long_type, out));
        LR_TRY(add_column(arena, LR_TEXT("body"), &string_type, out));
    } else if (origin->row_reader || lr_is_delimited(origin->format)) {
        LR_TRY(add_header(arena, origin, out));
    }
    out->is_open = out->columns.count == 0;
    return origin->source_column.length > 0
               ? add_column(arena, origin->source_column, &string_type, out)
               : LR_OK;
}

/* ---- Telling one input from another ---- */

/* A record may contain itself, so only so many of the types are looked at. */
static uint64_t hash_type(const lr_schema *type, uint32_t depth, uint32_t *budget)
{
    if (!type || depth > LR_BIGQUERY_DEPTH || *budget == 0)
        return 0;
    --*budget;
    const int32_t facts[] = { (int32_t)type->kind, type->precision, type->scale, type->ticks,
                              (int32_t)type->size };
    uint64_t hash = lr_hash_text((lr_text){ (const char *)facts, sizeof facts },
                                 hash_type(type->items, depth + 1, budget));
    for (uint32_t i = 0; i<type->count && * budget> 0; i++)
        hash = lr_hash_mix(lr_hash_text(type->fields[i].name, hash),
                           hash_type(type->fields[i].type, depth + 1, budget));
    return hash;
}

static uint64_t hash_headers(const lr_plan *plan, const lr_headers *headers)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; headers && i < plan->nodes.count; i++) {
        const lr_program *recipe = plan->nodes.items[i].parts[LR_PART_RECIPE];
        for (uint32_t step = 0; recipe && step < recipe->step_count; step++)
            if (recipe->steps[step].reads_header)
                hash = lr_hash_mix(hash, lr_headers_of(headers, &recipe->steps[step])->id);
    }
    return hash;
}

static uint64_t hash_input(const lr_plan *plan, const lr_known_input *input)
{
    enum { MAX_TYPES_IN_A_COLUMN = 1000 };
    uint64_t hash = lr_hash_mix(input->node, hash_headers(plan, input->headers));
    for (uint32_t i = 0; i < input->columns.columns.count; i++) {
        const lr_expected_column *column = &input->columns.columns.items[i];
        uint32_t budget = MAX_TYPES_IN_A_COLUMN;
        hash = lr_hash_mix(lr_hash_text(column->name, hash), hash_type(column->type, 0, &budget));
    }
    return hash;
}

/* ---- Telling the outputs ---- */

static bool is_choosing(const lr_output *output)
{
    return output->inference && lr_operator_is_active(output->front);
}

static lr_status tell_output(const lr_plan *plan, uint32_t sink, const lr_known_input *input,
                             lr_arena *arena, lr_schema_inference *inference)
{
    const uint64_t hash = hash_input(plan, input);
    if (lr_schema_inference_knows(inference, hash))
        return LR_OK;
    const lr_expected_columns *expected = NULL;
    LR_TRY(plan->finder->expect_columns(plan, input, lr_node_number(plan, plan->sinks.items[sink]),
                                        arena, &expected));
    return lr_schema_inference_expect(inference, hash, expected);
}

/* What a scan has shown takes the place of the little that the origin says. */
static lr_status tell_of_scan(const lr_plan *plan, uint32_t sink, const lr_known_input *input,
                              const lr_schema *scanned, lr_arena *arena,
                              lr_schema_inference *inference)
{
    lr_known_input whole = { input->node };
    LR_TRY(add_fields(arena, scanned, &whole.columns));
    LR_TRY(tell_output(plan, sink, &whole, arena, inference));
    return lr_schema_inference_expect(inference, hash_input(plan, input),
                                      &(lr_expected_columns){ 0 });
}

lr_status lr_expect_input(const lr_plan *plan, const lr_output *outputs, const lr_batch *batch,
                          const lr_schema *scanned)
{
    const lr_node *source = &plan->nodes.items[batch->node];
    const lr_origin *origin = batch->origin;
    uint32_t sink = 0;
    while (sink < plan->sinks.count && !is_choosing(&outputs[sink]))
        sink++;
    if (sink == plan->sinks.count || !plan->finder || !origin || source->kind != LR_NODE_SOURCE)
        return LR_OK;
    /* Until its header has been read, an origin would pass for one whose data names its columns. */
    if ((batch->count == 0 && !origin->columns) ||
        (source->header_count > 0 &&
         (origin->plan_id != plan->id || !lr_headers_are_known(origin->step_headers))))
        return LR_OK;
    lr_arena arena = { 0 };
    lr_known_input input = { batch->node,
                             .headers = source->header_count > 0 ? origin->step_headers : NULL };
    lr_status status = describe(&arena, source, origin, &input.columns);
    for (; status == LR_OK && sink < plan->sinks.count; sink++) {
        lr_schema_inference *inference = outputs[sink].inference;
        if (is_choosing(&outputs[sink]))
            status = scanned ? tell_of_scan(plan, sink, &input, scanned, &arena, inference)
                             : tell_output(plan, sink, &input, &arena, inference);
    }
    lr_arena_release(&arena);
    return status;
}
