/* The `xls` format: a sheet's columns fill the schema by position. */
#include "compiler/fusion/plugins/ends.h"
#include "compiler/fusion/plugins/excel.h"
#include "compiler/fusion/plugins/source_step.h"
#include "runtime/formats/excel/cell_value.h"
#include "runtime/formats/excel/layout.h"
#include "runtime/number/parse.h"

typedef struct xls_layout {
    lr_sheet_layout base;
    const lr_schema_kind *kinds; /* of its columns */
} xls_layout;

static lr_status convert_to_string(lr_context *cx, const lr_workbook *book, const lr_cell *cell,
                                   lr_value *out)
{
    lr_text text = lr_text_of(lr_cell_is_true(cell) ? "TRUE" : "FALSE");
    if (cell->kind != LR_CELL_BOOLEAN)
        LR_TRY(lr_cell_show(cx, book, cell, &text));
    *out = cell->kind == LR_CELL_ERROR ? lr_null() : lr_string(text);
    return LR_OK;
}

static lr_status convert(const lr_sheet_layout *layout, lr_context *cx, const lr_workbook *book,
                         const lr_cell *cell, uint32_t slot, lr_value *out)
{
    const lr_schema_kind kind = ((const xls_layout *)layout)->kinds[slot];
    const bool is_text = cell->kind == LR_CELL_TEXT || cell->kind == LR_CELL_ISO_TIME;
    *out = lr_null();
    if (cell->text.length == 0 && cell->kind != LR_CELL_TEXT)
        return LR_OK;
    if (kind == LR_SCHEMA_STRING)
        return convert_to_string(cx, book, cell, out);
    double number = cell->kind == LR_CELL_BOOLEAN && lr_cell_is_true(cell);
    if (cell->kind == LR_CELL_NUMBER)
        LR_TRY(lr_cell_number(cx, cell, &number));
    if (kind == LR_SCHEMA_BOOLEAN)
        *out = lr_boolean(is_text ? lr_text_is_word(cell->text, "true") : number != 0);
    else if (!is_text)
        *out = lr_double(number);
    return LR_OK;
}

lr_sheet_choice lr_choose_sheet(lr_lowering *l)
{
    const lr_text name = lr_property_text(l, "sheetValue");
    if (lr_property_is(l, "sheet", "Sheet Name")) {
        if (name.length == 0)
            (void)lr_stage_error(l, "sheetValue", "it has no `sheetValue` to name the sheet");
        return (lr_sheet_choice){ .name = name };
    }
    if (lr_property_word(l, "sheet").length > 0 && !lr_property_is(l, "sheet", "Sheet Number"))
        (void)lr_stage_error(l, "sheet", "`sheet` is `Sheet Number` or `Sheet Name`");
    const lr_text position = lr_text_trim(name).length > 0 ? lr_text_trim(name) : LR_TEXT("0");
    int64_t number = 0;
    if (!lr_parse_long(position, &number) || number < 0)
        (void)lr_stage_error(l, "sheetValue", "`%.*s` is not a sheet's number, which counts from 0",
                             LR_SHOW(position));
    return (lr_sheet_choice){ .position = position };
}

static lr_status lay_out(lr_lowering *l, const lr_schema *schema, const lr_sheet_layout **out)
{
    xls_layout *layout = LR_NEW(l->arena, xls_layout);
    lr_text *names = LR_NEW_ARRAY(l->arena, lr_text, schema->count);
    uint32_t *positions = LR_NEW_ARRAY(l->arena, uint32_t, schema->count);
    lr_schema_kind *kinds = LR_NEW_ARRAY(l->arena, lr_schema_kind, schema->count);
    if (!layout || !names || !positions || !kinds)
        return LR_NOMEM;
    uint32_t count = 0;
    for (const lr_field *field = schema->fields; field < schema->fields + schema->count; field++) {
        if (lr_text_equal(field->name, lr_property_text(l, "pathField")))
            continue;
        const lr_schema_kind kind = lr_schema_plain(field->type)->kind;
        if (kind != LR_SCHEMA_STRING && kind != LR_SCHEMA_DOUBLE && kind != LR_SCHEMA_BOOLEAN)
            return lr_stage_error(l, "schema",
                                  "the format `xls` gives strings, doubles and booleans, and the "
                                  "field `%.*s` is of type %s",
                                  LR_SHOW(field->name), lr_schema_kind_name(kind));
        if (count == LR_SHEET_COLUMNS)
            return lr_stage_error(l, "schema",
                                  "the schema has more fields than a sheet has columns");
        names[count] = field->name;
        kinds[count] = kind;
        positions[count] = count;
        count++;
    }
    layout->kinds = kinds;
    layout->base = (lr_sheet_layout){
        .sheet = lr_choose_sheet(l),
        .names = names,
        .positions = positions,
        .count = count,
        .skips_first_stored_row = lr_property_flag(l, "skipHeader", false),
        .empty_rows = lr_property_flag(l, "terminateIfEmptyRow", false) ? LR_EMPTY_ROW_ENDS
                                                                        : LR_EMPTY_ROWS_KEPT,
        .convert = convert,
    };
    *out = &layout->base;
    return LR_OK;
}

lr_status lr_add_xls_source(lr_lowering *l, lr_node_address address)
{
    const lr_schema *schema = NULL;
    const lr_sheet_layout *layout = NULL;
    LR_TRY(lr_source_schema(l, &schema));
    LR_TRY(lr_go_on(schema
                        ? lay_out(l, schema, &layout)
                        : lr_stage_unsupported(
                              l, "format", "lariat runs the format `xls` only with a `schema`")));
    return lr_add_sheet_source(l, (lr_node){ LR_NODE_SOURCE, .schema = schema, .address = address,
                                             .hint = { .sheet_layout = layout } });
}
