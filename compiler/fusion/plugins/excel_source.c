/* The Excel source, which takes columns by their letters. Cells become text, and the source's step
 * then converts that to each field's type, so that a failure goes by `ifErrorRecord`. */
#include "compiler/fusion/plugins/ends.h"
#include "compiler/fusion/plugins/excel.h"
#include "compiler/fusion/plugins/source_step.h"
#include "runtime/formats/excel/cell_value.h"
#include "runtime/formats/excel/layout.h"
#include "runtime/time/temporal.h"

/* ---- Cells ---- */

/* As Java prints a `Date`: `Tue May 06 00:00:00 UTC 2031`. */
static lr_status write_date(lr_context *cx, int64_t epoch_millis, lr_value *out)
{
    const lr_civil_time time =
        lr_temporal_civil(lr_timestamp_from_epoch(epoch_millis, LR_MILLIS_PER_SECOND));
    lr_buffer text = lr_scratch(cx);
    lr_buffer_printf(&text, "%.3s %.3s %02d %02d:%02d:%02d UTC %d",
                     lr_weekday_names[lr_weekday(time.days)].data,
                     lr_month_names[time.date.month].data, time.date.day, time.hour, time.minute,
                     time.second, time.date.year);
    return lr_string_from(&text, out);
}

static lr_status convert(const lr_sheet_layout *layout, lr_context *cx, const lr_workbook *book,
                         const lr_cell *cell, uint32_t slot, lr_value *out)
{
    (void)slot;
    *out = layout->absent;
    if (cell->has_formula || cell->text.length == 0)
        return LR_OK;
    if (cell->kind == LR_CELL_NUMBER && cell->date_format) {
        double serial = 0;
        int64_t millis = 0;
        LR_TRY(lr_cell_number(cx, cell, &serial));
        if (serial >= 0 && lr_serial_to_millis(serial, &millis))
            return write_date(cx, lr_serial_epoch_millis(millis, book->counts_from_1904), out);
    }
    lr_text text;
    LR_TRY(lr_cell_show(cx, book, cell, &text));
    *out = lr_string(text);
    return LR_OK;
}

/* ---- Columns ---- */

typedef struct column {
    uint32_t position;
    lr_text name;
    lr_schema_kind kind;
} column;

typedef LR_VECTOR(column) column_list;

/* Finds the column that some letters name, and adds it if `may_add`. */
static lr_status find_column(lr_lowering *l, const char *property, lr_text letters, bool may_add,
                             column_list *columns, column **out)
{
    lr_text rest = letters;
    const uint32_t number = lr_take_column_letters(&rest);
    if (number == 0 || number > LR_SHEET_COLUMNS || rest.length > 0)
        return lr_stage_error(l, property, "in `%s`, `%.*s` is not the letters of a column",
                              property, LR_SHOW(letters));
    *out = NULL;
    for (uint32_t i = 0; i < columns->count && !*out; i++)
        if (columns->items[i].position == number - 1)
            *out = &columns->items[i];
    if (*out || !may_add)
        return LR_OK;
    LR_TRY(LR_PUSH(l->arena, *columns, (column){ number - 1, letters, LR_SCHEMA_STRING }));
    *out = &columns->items[columns->count - 1];
    return LR_OK;
}

static lr_status set_kind(lr_lowering *l, column *typed, lr_text name)
{
    static const lr_schema_kind kinds[] = { LR_SCHEMA_STRING, LR_SCHEMA_INT,    LR_SCHEMA_LONG,
                                            LR_SCHEMA_FLOAT,  LR_SCHEMA_DOUBLE, LR_SCHEMA_BOOLEAN };
    for (size_t i = 0; i < LR_COUNT(kinds); i++) {
        typed->kind = kinds[i];
        if (lr_text_is_word(name, lr_schema_kind_name(kinds[i])))
            return LR_OK;
    }
    return lr_stage_unsupported(
        l, "outputSchema", "lariat does not run the type `%.*s` in `outputSchema`", LR_SHOW(name));
}

/* Reads a property such as `A:id,B:name`, which gives columns their types or their names. */
static lr_status read_pairs(lr_lowering *l, const char *property, bool has_types, bool is_listed,
                            column_list *columns)
{
    lr_text_list pairs;
    LR_TRY(lr_property_list(l, property, ',', &pairs));
    for (uint32_t i = 0; i < pairs.count; i++) {
        const lr_text pair = pairs.items[i];
        const char *colon = memchr(pair.data, ':', pair.length);
        if (!colon || colon[1] == '\0')
            return lr_stage_error(l, property, "in `%s`, `%.*s` lacks a colon and a %s", property,
                                  LR_SHOW(pair), has_types ? "type" : "name");
        const lr_text letters = lr_text_trim((lr_text){ pair.data, (size_t)(colon - pair.data) });
        const lr_text value = lr_text_trim(lr_text_of(colon + 1));
        column *found = NULL;
        LR_TRY(find_column(l, property, letters, has_types && !is_listed, columns, &found));
        if (!found && is_listed)
            return lr_stage_error(l, property, "`%s` has column `%.*s`, which `columnList` lacks",
                                  property, LR_SHOW(letters));
        if (found && has_types)
            LR_TRY(set_kind(l, found, value));
        else if (found)
            found->name = value;
    }
    return LR_OK;
}

static lr_status read_columns(lr_lowering *l, column_list *out)
{
    lr_text_list listed;
    LR_TRY(lr_property_list(l, "columnList", ',', &listed));
    if (listed.count == 0 && lr_property_word(l, "outputSchema").length == 0)
        return lr_stage_error(l, NULL, "it has neither a `columnList` nor an `outputSchema`");
    LR_TRY(LR_PUSH(l->arena, *out,
                   (column){ LR_FILE_NAME_POSITION, LR_TEXT("file"), LR_SCHEMA_STRING }));
    LR_TRY(LR_PUSH(l->arena, *out,
                   (column){ LR_SHEET_NAME_POSITION, LR_TEXT("sheet"), LR_SCHEMA_STRING }));
    column *added = NULL;
    for (uint32_t i = 0; i < listed.count; i++)
        LR_TRY(find_column(l, "columnList", listed.items[i], true, out, &added));
    LR_TRY(read_pairs(l, "outputSchema", true, listed.count > 0, out));
    return read_pairs(l, "columnMapping", false, listed.count > 0, out);
}

/* ---- Lowering ---- */

static lr_status lay_out(lr_lowering *l, const lr_schema **schema, const lr_sheet_layout **out)
{
    column_list columns = { 0 };
    lr_field_list fields = { 0 };
    int64_t row_limit = -1;
    LR_TRY(read_columns(l, &columns));
    LR_TRY(lr_property_integer(l, "rowsLimit", &row_limit));
    lr_sheet_layout *layout = LR_NEW(l->arena, lr_sheet_layout);
    lr_text *names = LR_NEW_ARRAY(l->arena, lr_text, columns.count);
    uint32_t *positions = LR_NEW_ARRAY(l->arena, uint32_t, columns.count);
    if (!layout || !names || !positions)
        return LR_NOMEM;
    for (uint32_t i = 0; i < columns.count; i++) {
        names[i] = columns.items[i].name;
        positions[i] = columns.items[i].position;
        LR_TRY(lr_add_field(l, &fields, names[i], lr_schema_new(l->arena, columns.items[i].kind)));
    }
    LR_TRY(lr_record_of(l, "columnMapping", &fields, schema));
    *layout = (lr_sheet_layout){
        .sheet = lr_choose_sheet(l),
        .names = names,
        .positions = positions,
        .count = columns.count,
        .skips_first_stored_row = lr_property_flag(l, "skipFirstRow", false),
        .has_row_limit = row_limit >= 0,
        .row_limit = (uint64_t)row_limit,
        .empty_rows =
            lr_property_flag(l, "terminateIfEmptyRow", false) ? LR_GAP_FAILS : LR_GAPS_FILTERED,
        .absent = lr_string(LR_TEXT("")),
        .convert = convert,
    };
    *out = layout;
    return LR_OK;
}

/* The pattern need only be found somewhere in a path. */
static lr_status select_files(lr_lowering *l, lr_file_selection *out)
{
    lr_context *cx = l->plan->cx;
    *out = (lr_file_selection){ .follows_hadoop = true, .skips_subfolders = true };
    const char *pattern =
        lr_arena_printf(l->arena, "(?s:.*)(?:%s)(?s:.*)", lr_property_text(l, "filePattern").data);
    const lr_status status =
        pattern ? lr_regex_compile(cx, lr_text_of(pattern), 0, &out->pattern) : LR_NOMEM;
    if (status == LR_REJECT)
        (void)lr_stage_error(l, "filePattern", "its `filePattern` is not a regular expression");
    return lr_go_on(status);
}

static lr_status lower_source(lr_lowering *l)
{
    lr_node_address address = { 0 };
    const lr_schema *schema = NULL;
    const lr_sheet_layout *layout = NULL;
    LR_TRY(lr_read_file_path(l, "filePath", &address.text));
    LR_TRY(select_files(l, &address.selection.files));
    LR_TRY(lr_go_on(lay_out(l, &schema, &layout)));
    if (lr_property_word(l, "memoryTableName").length > 0 &&
        !lr_property_flag(l, "reprocess", false))
        (void)lr_stage_unsupported(l, "memoryTableName",
                                   "lariat cannot skip the files that `memoryTableName` lists, "
                                   "which is a table inside CDAP; set `reprocess` to true");
    if (lr_property_is(l, "ifErrorRecord", "Write to error dataset"))
        (void)lr_stage_unsupported(
            l, "ifErrorRecord",
            "lariat does not run `ifErrorRecord` with a dataset inside CDAP; "
            "choose `Ignore error and continue`, and use --errors");
    lr_node node = { LR_NODE_SOURCE, .schema = schema, .address = address };
    node.hint.sheet_layout = layout;
    if (lr_property_is(l, "ifErrorRecord", "Exit on error"))
        node.on_error = LR_ON_ERROR_STOP;
    return lr_add_sheet_source(l, node);
}

const lr_plugin lr_excel_plugins[] = {
    { "Excel", LR_ROLE_SOURCE,
      .properties = LR_PROPERTIES(
          { "filePath" }, { "filePattern" }, { "sheet" }, { "sheetValue" }, { "skipFirstRow" },
          { "rowsLimit" }, { "columnList" }, { "columnMapping" }, { "outputSchema" }, { "schema" },
          { "terminateIfEmptyRow" }, { "ifErrorRecord" }, { "reprocess" }, { "memoryTableName" },
          { "tableExpiryPeriod", LR_HARMLESS }, { "errorDatasetName", LR_HARMLESS }),
      .lower = lower_source },
    { NULL },
};
