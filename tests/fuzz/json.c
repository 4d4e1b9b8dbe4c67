/* JSON text. The kernels must agree with each other, the tree parser and ICU's idea of UTF-8. */
#include "runtime/formats/encoder.h"
#include "runtime/json/document.h"
#include "runtime/json/print.h"
#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "tests/fuzz/target.h"

#include <unicode/utf8.h>

enum { SPREAD_DEPTHS = 4 };

static bool icu_takes(lr_text text)
{
    UChar32 code_point = 0;
    for (size_t at = 0; at < text.length && code_point >= 0;)
        U8_NEXT(text.data, at, text.length, code_point);
    return code_point >= 0;
}

static lr_text printed(lr_context *cx, const lr_json *tree, uint32_t style)
{
    lr_buffer text = lr_scratch(cx);
    lr_json_write(cx, tree, style, &text);
    return lr_buffer_view(&text);
}

static const lr_json *parsed(lr_context *cx, lr_text text)
{
    const lr_json *tree = NULL;
    require(lr_json_parse(cx, text, LR_JSON_STRICT, &tree) == LR_OK, "%s in %.*s",
            cx->fault.message, (int)text.length, text.data);
    return tree;
}

static void check_printing(lr_context *cx, const lr_json *tree)
{
    const lr_text escaped = printed(cx, tree, LR_JSON_ESCAPE_SEPARATORS | LR_JSON_ESCAPE_HTML);
    require_same("reading printed JSON", printed(cx, parsed(cx, escaped), LR_JSON_PLAIN),
                 printed(cx, tree, LR_JSON_PLAIN));
}

/* The columns that an object or array gives, as both encoders write them. */
static lr_status write_columns(lr_context *cx, lr_value container, bool is_object, int64_t depth,
                               lr_buffer *out)
{
    lr_row row = lr_row_empty(cx);
    lr_column column = { .text = LR_TEXT("v") };
    LR_TRY(lr_row_add_named(cx, &row, LR_TEXT("V_a"), container));
    if (is_object) {
        LR_TRY(lr_json_spread_value(cx, &(lr_json_spreader){ 0 }, &row, &column, container, depth));
    } else {
        lr_value *cells = NULL;
        uint32_t count = 0;
        LR_TRY(lr_json_elements(cx, container, &cells, &count));
        LR_TRY(lr_row_add_series(cx, &row, &column, cells, count));
    }
    lr_buffer line = lr_scratch(cx);
    LR_TRY(lr_jsonl_encoder.encode(&lr_jsonl_encoder, cx, &row, &line));

    /* Lazy values keep their spelling, and a row is one level deeper than its columns. */
    cx->limits.depth++;
    lr_json_write(cx, parsed(cx, lr_buffer_view(&line)), LR_JSON_PLAIN, out);
    cx->limits.depth--;
    return lr_typed_encoder.encode(&lr_typed_encoder, cx, &row, out);
}

static lr_text columns_of(lr_context *cx, lr_value container, bool is_object, int64_t depth)
{
    lr_buffer text = lr_scratch(cx);
    cx->steps_left = lr_default_limits.steps;
    const lr_status status = write_columns(cx, container, is_object, depth, &text);
    return status == LR_OK ? lr_buffer_view(&text) : LR_TEXT("rejected");
}

static void describe(lr_context *cx, lr_text text, lr_buffer *out)
{
    const bool is_utf8 = cx->kernels->is_utf8(text);
    require(is_utf8 == icu_takes(text), "%s is wrong about UTF-8", cx->kernels->name);
    if (!is_utf8)
        return;
    lr_json_write_string(cx, text, LR_JSON_PLAIN, out);
    lr_row row;
    if (lr_json_read_row(cx, text, &row) != LR_OK || lr_json_write_row(cx, &row, out) != LR_OK)
        lr_buffer_string(out, cx->fault.message);

    lr_value lazy;
    require_ok(cx, lr_json_index(cx, text, &lazy));
    if (lazy.type != LR_LAZY_CONTAINER)
        return;
    const lr_value tree = lr_json_value(parsed(cx, text));
    const bool is_object = lr_is_json(tree, LR_JSON_OBJECT);
    const int64_t depth = 1 + (int64_t)(text.length % SPREAD_DEPTHS);
    const lr_text columns = columns_of(cx, lazy, is_object, depth);
    require_same("lazy JSON", columns, columns_of(cx, tree, is_object, depth));
    lr_buffer_text(out, columns);
}

static void run(lr_context *cx, lr_text text)
{
    require_kernels_agree(cx, text, describe);
    if (!icu_takes(text))
        return;
    const lr_json *lenient = NULL;
    const lr_json *strict = NULL;
    const bool is_lenient = lr_json_parse(cx, text, LR_JSON_LENIENT, &lenient) == LR_OK;
    if (is_lenient)
        check_printing(cx, lenient);
    if (lr_json_parse(cx, text, LR_JSON_STRICT, &strict) != LR_OK)
        return;
    require(is_lenient, "only the strict parser takes this");
    require_same("the lenient parser", printed(cx, lenient, LR_JSON_PLAIN),
                 printed(cx, strict, LR_JSON_PLAIN));
}

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    if (memmem(example.recipe.data, example.recipe.length, "json", strlen("json")))
        fuzz_seed_strings(cx, example, LR_TEXT(""), consume);
    consume(fuzz_take(cx, &example.records, LR_TEXT("\n")));
}

const fuzz_target fuzz_json = { "json", run, seed };
