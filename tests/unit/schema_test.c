#include "runtime/data/schema/fit.h"
#include "runtime/data/schema/widen.h"
#include "runtime/formats/protobuf/wire.h"
#include "runtime/json/print.h"
#include "runtime/json/spread.h"
#include "tests/unit/support.h"

/* JSON is easier to read in C with single quotes. */
static const char *json(const char *text)
{
    char *copy = lr_arena_copy(&cx->arena, lr_text_of(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static const lr_schema *parsed(const char *text)
{
    const lr_schema *schema = NULL;
    expect_ok(lr_schema_parse(&cx->arena, lr_text_of(json(text)), &schema, &cx->fault));
    return schema;
}

static const char *with_field(const char *type)
{
    return lr_arena_printf(&cx->arena, "{'type':'record','fields':[{'name':'a','type':%s}]}", type);
}

/* The row as JSON, or `rejected`. */
static const char *fitted(const lr_schema *schema, lr_fit_rule rule, lr_row row)
{
    lr_buffer out = lr_scratch(cx);
    if (lr_schema_fit(cx, schema, rule, &row, &row) == LR_REJECT)
        return "rejected";
    expect_ok(lr_json_write_row(cx, &row, &out));
    return lr_arena_copy(&cx->arena, lr_buffer_view(&out));
}

static lr_row row_of(const char *object)
{
    lr_row row;
    expect_ok(lr_json_read_row(cx, lr_text_of(json(object)), &row));
    return row;
}

static const char *row_text(const char *value)
{
    return value ? json(lr_arena_printf(&cx->arena, "{'a':%s}", value)) : "rejected";
}

#define DECIMAL "{'type':'bytes','logicalType':'decimal','precision':30,'scale':2}"
#define RECORD "{'type':'record','fields':[{'name':'x','type':['int','null']}]}"

START_TEST(values_fit_by_each_rule)
{
    static const struct {
        const char *type, *given, *declared, *lossless;
    } cases[] = {
        { "'string'", "1.50", "'1.5'", "'1.5'" },
        { "'string'", "' '", "' '", "' '" },
        { "'string'", "null", NULL, NULL },
        { "'int'", "7", NULL, "7" },
        { "'int'", "'+7'", "7", "7" },
        { "'int'", "4294967297", NULL, NULL },
        { "'long'", "2.0", NULL, "2" },
        { "'long'", "2.5", NULL, NULL },
        { "['long','null']", "' '", "null", "null" },
        { "['null','long']", "3", "3", "3" },
        { "['long','string']", "'x'", NULL, "'x'" },
        { "['long','string']", "'1'", "1", "'1'" },
        { "['string','int']", "1", "'1'", "1" },
        { "'float'", "0.1", NULL, "0.1" },
        { "'double'", "9007199254740993", "9.007199254740992E15", NULL },
        { "'boolean'", "'yes'", "false", NULL },
        { "'boolean'", "1", NULL, NULL },
        { "'bytes'", "true", "'AQ=='", NULL },
        { DECIMAL, "12345678901234567890.25", NULL, "12345678901234567890.25" },
        { DECIMAL, "'0.0000000000001'", NULL, NULL },
        { DECIMAL, "'1e60'", NULL, NULL },
        { "{'type':'int','logicalType':'date'}", "'2021-03-05'", NULL, "'2021-03-05'" },
        { "{'type':'string','logicalType':'datetime'}", "'2021-03-05T14:07'",
          "'2021-03-05T14:07:00'", "'2021-03-05T14:07:00'" },
        { "{'type':'array','items':'int'}", "[1,'2']", "[1,2]", "[1,2]" },
        { "{'type':'array','items':'string'}", "[1,'b']", "['1','b']", "['1','b']" },
        { "{'type':'array','items':'int'}", "[1.5]", NULL, NULL },
        { RECORD, "{'X':1}", "{'x':null}", "{'x':1}" },
        { RECORD, "{'x':1,'y':2}", "{'x':1}", NULL },
        { "{'type':'string','sqlType':'JSON'}", "'[1]'", "[1]", "[1]" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        const lr_schema *schema = parsed(with_field(cases[i].type));
        const lr_row row = row_of(row_text(cases[i].given));
        ck_assert_str_eq(fitted(schema, LR_FIT_DECLARED, row), row_text(cases[i].declared));
        ck_assert_str_eq(fitted(schema, LR_FIT_LOSSLESS, row), row_text(cases[i].lossless));
    }
}
END_TEST

START_TEST(shorts_and_bytes_convert)
{
    lr_row row = row_of("{'a':0}");
    row.cells[0] = (lr_value){ .type = LR_SHORT, .integer = 5 };
    ck_assert_str_eq(fitted(parsed(with_field("'int'")), LR_FIT_DECLARED, row), row_text("5"));
    row.cells[0] = lr_bytes(LR_TEXT("é"));
    ck_assert_str_eq(fitted(parsed(with_field("'string'")), LR_FIT_DECLARED, row), row_text("'é'"));
}
END_TEST

START_TEST(only_leading_columns_are_passed_over)
{
    const lr_schema *schema = parsed("[{'name':'a','type':'INT64'},{'name':'A','type':'INT64'}]");
    ck_assert_str_eq(fitted(schema, LR_FIT_DECLARED, row_of("{'A':1,'a':2}")),
                     json("{'a':1,'A':2}"));
    ck_assert_str_eq(fitted(schema, LR_FIT_DECLARED, row_of("{'z':0,'A':1,'a':2}")),
                     json("{'a':1,'A':1}"));
}
END_TEST

START_TEST(strings_stay_lazy)
{
    lr_row row = row_of("{'a':'text'}");
    expect_ok(
        lr_schema_fit(cx, parsed(with_field("['null','string']")), LR_FIT_DECLARED, &row, &row));
    ck_assert_int_eq(row.cells[0].type, LR_LAZY_SCALAR);
}
END_TEST

static const char *written(const lr_schema *schema, lr_schema_form form)
{
    lr_buffer out = lr_scratch(cx);
    expect_ok(lr_schema_write(schema, form, false, &out));
    return lr_arena_copy(&cx->arena, lr_buffer_view(&out));
}

START_TEST(bigquery_types_survive_avro)
{
    static const char *const types[] = { "BOOLEAN",  "INTEGER",   "FLOAT", "NUMERIC",  "BIGNUMERIC",
                                         "STRING",   "BYTES",     "DATE",  "TIME",     "DATETIME",
                                         "INTERVAL", "TIMESTAMP", "JSON",  "GEOGRAPHY" };
    static const char *const modes[] = { "NULLABLE", "REQUIRED", "REPEATED" };
    for (size_t i = 0; i < LR_COUNT(types) * LR_COUNT(modes); i++) {
        const char *fields = lr_arena_printf(
            &cx->arena,
            "[{'name':'r','type':'RECORD','fields':[{'name':'a','type':'%s','mode':'%s'}],"
            "'mode':'REPEATED'}]",
            types[i / LR_COUNT(modes)], modes[i % LR_COUNT(modes)]);
        const lr_schema *avro = parsed(written(parsed(fields), LR_AS_AVRO));
        ck_assert_str_eq(written(avro, LR_AS_BIGQUERY), json(fields));
    }
}
END_TEST

START_TEST(only_a_load_job_sees_a_small_bignumeric_widened)
{
    const lr_schema *schema = parsed("[{'name':'a','type':'BIGNUMERIC','precision':5,'scale':2}]");
    ck_assert_ptr_nonnull(strstr(written(schema, LR_AS_AVRO), json("'precision':5,'scale':2")));
    ck_assert_ptr_nonnull(
        strstr(written(schema, LR_AS_LOADED_AVRO), json("'precision':40,'scale':2")));
}
END_TEST

START_TEST(a_table_is_not_told_of_the_column_attribute)
{
    const lr_schema *schema = parsed("[{'name':'r','column':'r!','type':'RECORD','fields':"
                                     "[{'name':'a','column':'a!','type':'BOOL'}]}]");
    ck_assert_str_eq(written(schema, LR_AS_TABLE),
                     json("[{'name':'r','type':'RECORD','fields':[{'name':'a','type':'BOOL'}]}]"));
}
END_TEST

START_TEST(two_types_widen_to_one_that_holds_both)
{
    static const char *const cases[][3] = {
        { "'int'", "['long','null']", "['null','long']" },
        { "'long'", "'float'", "'double'" },
        { "'null'", "'int'", "['null','int']" },
        { "'int'", "'boolean'", "'string'" },
        { "'double'", DECIMAL, "'string'" },
        { "'long'", DECIMAL, DECIMAL },
        { "{'type':'long','logicalType':'timestamp-millis'}",
          "{'type':'long','logicalType':'timestamp-micros'}",
          "{'type':'long','logicalType':'timestamp-micros'}" },
        { "{'type':'fixed','name':'F','size':2}", "{'type':'fixed','name':'F','size':3}",
          "'bytes'" },
        { "{'type':'array','items':'int'}", "{'type':'array','items':'long'}",
          "{'type':'array','items':'long'}" },
        { "{'type':'enum','name':'E','symbols':['a']}",
          "{'type':'enum','name':'E','symbols':['A']}",
          "{'type':'enum','name':'E','symbols':['a','A']}" },
        { "['int','string']", "['int','null','string']", "['null','int','string']" },
        { "['int','string']", "'int'", "'string'" },
        { RECORD, "{'type':'record','fields':[{'name':'y','type':'int'}]}",
          "{'type':'record','fields':[{'name':'x','type':['null','int']},"
          "{'name':'y','type':['null','int']}]}" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        const lr_schema *both = lr_schema_widen(&cx->arena, parsed(with_field(cases[i][0])),
                                                parsed(with_field(cases[i][1])));
        ck_assert_str_eq(written(both, LR_AS_AVRO),
                         written(parsed(with_field(cases[i][2])), LR_AS_AVRO));
    }
}
END_TEST

START_TEST(a_record_may_contain_itself)
{
    const char *list = "{'type':'record','name':'x.Node','fields':"
                       "[{'name':'next','type':['null','x.Node'],'default':null}]}";
    ck_assert_str_eq(written(parsed(list), LR_AS_AVRO), json(list));
    ck_assert_ptr_nonnull(strstr(written(parsed(list), LR_AS_BIGQUERY), "JSON"));
}
END_TEST

START_TEST(bad_schemas_name_the_cause)
{
    const char *const cases[][2] = {
        { "{", "not JSON" },
        { "'int'", "must be a record" },
        { with_field("'integer'"), "field `a`, there is no type `integer`" },
        { with_field("[]"), "union is empty" },
        { with_field("{'type':'bytes','logicalType':'decimal'}"), "`precision`" },
        { "[{'name':'a','type':'TEXT'}]", "`TEXT`" },
        { "[{'name':'a','type':'BOOL'},{'name':'a','type':'BOOL'}]", "two fields" },
    };
    for (size_t i = 0; i < LR_COUNT(cases); i++) {
        const lr_schema *schema = NULL;
        ck_assert_int_eq(
            lr_schema_parse(&cx->arena, lr_text_of(json(cases[i][0])), &schema, &cx->fault),
            LR_INVALID);
        expect(strstr(cx->fault.message, cases[i][1]), "%s", cx->fault.message);
    }
}
END_TEST

START_TEST(nested_messages_read_back)
{
    static const char zeros[300];
    for (size_t size = 0; size < sizeof zeros; size++) {
        lr_buffer out = lr_scratch(cx);
        const size_t opened = lr_wire_open(&out, 1000);
        lr_wire_put_varint(&out, 1, UINT64_MAX);
        lr_wire_put_bytes(&out, 2, (lr_text){ zeros, size });
        lr_wire_close(&out, opened);

        lr_text rest = lr_buffer_view(&out);
        lr_text cut = { rest.data, rest.length - 1 };
        lr_wire_field outer;
        lr_wire_field inner;
        ck_assert(!lr_wire_next(&cut, &outer));
        ck_assert(lr_wire_next(&rest, &outer) && outer.number == 1000 && rest.length == 0);
        ck_assert(lr_wire_next(&outer.bytes, &inner) && inner.bits == UINT64_MAX);
        ck_assert(lr_wire_next(&outer.bytes, &inner) && inner.bytes.length == size);
    }
}
END_TEST

SUITE(schema, values_fit_by_each_rule, shorts_and_bytes_convert,
      only_leading_columns_are_passed_over, strings_stay_lazy, bigquery_types_survive_avro,
      only_a_load_job_sees_a_small_bignumeric_widened, a_table_is_not_told_of_the_column_attribute,
      two_types_widen_to_one_that_holds_both, a_record_may_contain_itself,
      bad_schemas_name_the_cause, nested_messages_read_back)
