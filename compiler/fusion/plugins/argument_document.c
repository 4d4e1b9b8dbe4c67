#include "compiler/fusion/plugins/argument_document.h"

#include "runtime/json/print.h"
#include "runtime/number/parse.h"
#include "runtime/number/print.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/utf8.h"

#include <inttypes.h>

/* One argument on its way to text. Each writer gives LR_MISMATCH for a value of another type. */
typedef struct conversion {
    lr_action_call *call;
    const lr_argument_dialect *dialect;
    const lr_json *value;
    lr_buffer text;
} conversion;

/* False for null, a container, or no value at all. */
static bool scalar_text(const lr_json *node, lr_text *out)
{
    if (!node || node->kind == LR_JSON_NULL || node->kind >= LR_JSON_ARRAY)
        return false;
    *out = node->kind == LR_JSON_TRUE    ? LR_TEXT("true")
           : node->kind == LR_JSON_FALSE ? LR_TEXT("false")
                                         : lr_json_chars(node);
    return true;
}

static lr_status write_scalar(conversion *c, const lr_json *node)
{
    lr_text text;
    if (!scalar_text(node, &text))
        return LR_MISMATCH;
    lr_buffer_text(&c->text, text);
    return LR_OK;
}

static lr_status write_string(conversion *c)
{
    return write_scalar(c, c->value);
}

static lr_status write_character(conversion *c)
{
    lr_text text;
    if (!scalar_text(c->value, &text) || text.length == 0)
        return LR_MISMATCH;
    lr_buffer_append(&c->text, text.data, 1 + U8_COUNT_TRAIL_BYTES_UNSAFE(text.data[0]));
    return LR_OK;
}

static lr_status write_integer(conversion *c)
{
    lr_text text;
    double number = 0;
    if (!scalar_text(c->value, &text) || !lr_parse_double(text, &number) ||
        !(number >= INT32_MIN && number <= INT32_MAX))
        return LR_MISMATCH;
    lr_buffer_printf(&c->text, "%" PRId32, (int32_t)number);
    return LR_OK;
}

static lr_status write_real(conversion *c, bool is_float)
{
    lr_text text;
    double number = 0;
    if (!scalar_text(c->value, &text) || !lr_parse_double(text, &number))
        return LR_MISMATCH;
    char digits[LR_NUMBER_SIZE];
    const char *end =
        is_float ? lr_print_float(digits, (float)number) : lr_print_double(digits, number);
    lr_buffer_append(&c->text, digits, (size_t)(end - digits));
    return LR_OK;
}

static lr_status write_float(conversion *c)
{
    return write_real(c, true);
}

static lr_status write_double(conversion *c)
{
    return write_real(c, false);
}

static lr_status write_array(conversion *c)
{
    if (c->value->kind != LR_JSON_ARRAY)
        return LR_MISMATCH;
    for (uint32_t i = 0; i < c->value->length; i++) {
        if (i > 0)
            lr_buffer_put(&c->text, '\n');
        LR_TRY(write_scalar(c, &c->value->items[i]));
    }
    return LR_OK;
}

static lr_status write_map(conversion *c)
{
    if (c->value->kind != LR_JSON_OBJECT)
        return LR_MISMATCH;
    for (uint32_t i = 0; i < c->value->length; i++) {
        if (i > 0)
            lr_buffer_put(&c->text, c->dialect->item_separator);
        lr_buffer_text(&c->text, c->value->members[i].key);
        lr_buffer_put(&c->text, c->dialect->pair_separator);
        LR_TRY(write_scalar(c, &c->value->members[i].value));
    }
    return LR_OK;
}

/* As in Data Fusion, a type that is not one of these numbers is a string. */
static const char *field_type(lr_text given)
{
    static const char *const numbers[] = { "int", "long", "float", "double" };
    for (size_t i = 0; i < LR_COUNT(numbers); i++)
        if (lr_text_is_word(given, numbers[i]))
            return numbers[i];
    return lr_text_is_word(given, "short") ? "int" : "string";
}

static lr_status write_schema(conversion *c)
{
    if (c->value->kind != LR_JSON_ARRAY)
        return LR_MISMATCH;
    lr_buffer_string(&c->text, "{\"type\":\"record\",\"name\":\"record\",\"fields\":[");
    for (uint32_t i = 0; i < c->value->length; i++) {
        const lr_json *field = &c->value->items[i];
        lr_text name;
        lr_text type;
        lr_text nullable = LR_TEXT("true");
        if (!scalar_text(lr_json_get(field, LR_TEXT("name")), &name) ||
            !scalar_text(lr_json_get(field, LR_TEXT("type")), &type))
            return LR_MISMATCH;
        (void)scalar_text(lr_json_get(field, LR_TEXT("nullable")), &nullable);
        lr_buffer_string(&c->text, i > 0 ? ",{\"name\":" : "{\"name\":");
        lr_json_write_string(c->call->cx, name, LR_JSON_PLAIN, &c->text);
        lr_buffer_printf(&c->text,
                         lr_text_is_word(nullable, "true") ? ",\"type\":[\"%s\",\"null\"]}"
                                                           : ",\"type\":\"%s\"}",
                         field_type(type));
    }
    lr_buffer_string(&c->text, "]}");
    return LR_OK;
}

static lr_status write_import(conversion *c)
{
    lr_context *cx = c->call->cx;
    lr_text text;
    if (!c->dialect->import)
        return lr_reject(cx, "only the `ArgumentSetter` plugin has the type `import`");
    if (!scalar_text(c->value, &text))
        return LR_MISMATCH;
    const char *url = lr_arena_copy(&cx->arena, text);
    LR_TRY(url ? c->dialect->import(c->call, url, &text) : LR_NOMEM);
    if (!cx->kernels->is_utf8(text))
        return lr_reject(cx, "what it imports is not UTF-8");
    lr_buffer_text(&c->text, text);
    return LR_OK;
}

static lr_status convert(conversion *c, lr_text type)
{
    static const struct {
        const char *name;
        lr_status (*write)(conversion *c);
    } types[] = {
        { "string", write_string }, { "char", write_character }, { "int", write_integer },
        { "short", write_integer }, { "float", write_float },    { "double", write_double },
        { "array", write_array },   { "map", write_map },        { "schema", write_schema },
        { "import", write_import },
    };
    lr_context *cx = c->call->cx;
    if (!c->value || c->value->kind == LR_JSON_NULL)
        return lr_reject(cx, "it has no `value`");
    for (size_t i = 0; i < LR_COUNT(types); i++) {
        if (!lr_text_is_word(type, types[i].name))
            continue;
        const lr_status status = types[i].write(c);
        LR_TRY(status == LR_MISMATCH
                   ? lr_reject(cx, "its value is not of the type `%s`", types[i].name)
                   : status);
        return lr_buffer_status(&c->text);
    }
    return lr_reject(cx, "there is no type `%.*s`", LR_SHOW(type));
}

static lr_status set_argument(lr_action_call *call, const lr_argument_dialect *dialect,
                              const lr_json *argument)
{
    lr_context *cx = call->cx;
    lr_text name;
    lr_text type = LR_TEXT("string");
    if (!scalar_text(lr_json_get(argument, LR_TEXT("name")), &name))
        return lr_reject(cx, "an argument has no `name`");
    (void)scalar_text(lr_json_get(argument, LR_TEXT("type")), &type);
    conversion c = { call, dialect, lr_json_get(argument, LR_TEXT("value")), lr_scratch(cx) };
    const lr_status status = convert(&c, type);
    if (status != LR_OK && status != LR_NOMEM)
        return lr_fail(&cx->fault, status, "the argument `%.*s`: %s", LR_SHOW(name),
                       cx->fault.message);
    LR_TRY(status);
    return LR_PUSH(&cx->arena, call->arguments, (lr_macro){ name, lr_buffer_view(&c.text) });
}

lr_status lr_set_arguments(lr_action_call *call, const lr_argument_dialect *dialect, lr_text json)
{
    lr_context *cx = call->cx;
    const lr_json *document = &lr_json_null;
    json = lr_text_without_mark(json);
    if (cx->kernels->is_utf8(json) &&
        lr_json_parse(cx, json, LR_JSON_LENIENT, &document) == LR_NOMEM)
        return LR_NOMEM;
    const lr_json *list = document ? lr_json_get(document, LR_TEXT("arguments")) : NULL;
    if (!list || list->kind != LR_JSON_ARRAY)
        return lr_reject(cx, "what it read is not a JSON object with a list of `arguments`");
    for (uint32_t i = 0; i < list->length; i++)
        LR_TRY(set_argument(call, dialect, &list->items[i]));
    return LR_OK;
}
