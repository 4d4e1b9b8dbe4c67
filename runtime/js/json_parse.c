#include "runtime/js/json_parse.h"

#include "runtime/js/watchdog.h"
#include "runtime/json/document.h"
#include "runtime/number/parse.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/utf8.h"

enum {
    MAX_TEXT_BYTES = 256 << 10, /* the buffers are outside the script's limit on memory */
    MAX_DEPTH = 64,             /* QuickJS does not watch this recursion */
    PARAMETER_COUNT = 2,        /* the text and the reviver */
};

typedef struct builder {
    JSContext *context;
    const lr_js_json_parser *parser;
} builder;

static lr_text unquote(const builder *b, lr_value string)
{
    const lr_text text = lr_text_slice(lr_chars(string), 1, string.length - 1);
    if (!lr_text_has_char(text, '\\'))
        return text;
    char *decoded = b->parser->decoded.data;
    return (lr_text){ decoded, b->parser->kernels->unescape_json(text, decoded) };
}

static JSValue build_scalar(const builder *b, lr_value scalar)
{
    switch (scalar.chars[0]) {
    case '"': {
        const lr_text text = unquote(b, scalar);
        return JS_NewStringLen(b->context, text.data, text.length);
    }
    case 'n':
        return JS_NULL;
    case 't':
    case 'f':
        return JS_NewBool(b->context, scalar.chars[0] == 't');
    default: {
        double number = 0;
        (void)lr_parse_double(lr_chars(scalar), &number);
        return JS_NewFloat64(b->context, number);
    }
    }
}

/* Some releases of JS_NewAtomLen mistake UTF-8 for a known name in Latin-1. */
static JSAtom build_key(const builder *b, lr_value key)
{
    const lr_text text = unquote(b, key);
    if (lr_is_ascii(text))
        return JS_NewAtomLen(b->context, text.data, text.length);
    const JSValue string = JS_NewStringLen(b->context, text.data, text.length);
    const JSAtom atom = JS_IsException(string) ? JS_ATOM_NULL : JS_ValueToAtom(b->context, string);
    JS_FreeValue(b->context, string);
    return atom;
}

static JSValue build(const builder *b, lr_value value);

/* Frees the key. Defining, unlike setting, runs no setter and takes `__proto__` as any other key.
 */
static bool add_part(const builder *b, JSValue container, JSAtom key, lr_value value)
{
    const JSValue part = key == JS_ATOM_NULL ? JS_EXCEPTION : build(b, value);
    const bool is_added =
        !JS_IsException(part) &&
        JS_DefinePropertyValue(b->context, container, key, part, JS_PROP_C_W_E) >= 0;
    JS_FreeAtom(b->context, key);
    return is_added;
}

static JSValue build(const builder *b, lr_value value)
{
    if (value.type == LR_LAZY_SCALAR)
        return build_scalar(b, value);
    const bool is_object = lr_lazy_is(value, '{');
    const JSValue container = is_object ? JS_NewObject(b->context) : JS_NewArray(b->context);
    if (JS_IsException(container) || lr_lazy_is_empty(value))
        return container;
    const lr_json_document *document = value.document;
    for (uint32_t at = value.length, count = 0; at < document->partners[value.length]; count++) {
        const JSAtom key = is_object
                               ? build_key(b, lr_lazy_next(document, &at, document->has_blanks))
                               : JS_NewAtomUInt32(b->context, count);
        if (!add_part(b, container, key, lr_lazy_next(document, &at, document->has_blanks))) {
            JS_FreeValue(b->context, container);
            return JS_EXCEPTION;
        }
    }
    return container;
}

static bool index_text(lr_js_json_parser *parser, lr_text text, lr_json_document *out)
{
    /* A string may hold half of a surrogate pair, which is not UTF-8. */
    if (text.length > MAX_TEXT_BYTES || !parser->kernels->is_utf8(text))
        return false;
    lr_js_enter_critical();
    void *marks = lr_buffer_reserve(&parser->index, lr_json_index_size(text));
    const bool has_room =
        marks && lr_buffer_reserve(&parser->decoded, text.length + LR_KERNEL_SLACK);
    lr_js_leave_critical();
    *out = (lr_json_document){ .text = text, .marks = marks };
    return has_room && parser->kernels->index_json(out, MAX_DEPTH);
}

static JSValue parse(JSContext *context, JSValueConst this_value, int count,
                     JSValueConst *arguments, int magic, JSValue *own_parse)
{
    (void)magic;
    lr_js_json_parser *parser = JS_GetRuntimeOpaque(JS_GetRuntime(context));
    if (count != 1 || !JS_IsString(arguments[0]))
        return JS_Call(context, *own_parse, this_value, count, arguments);
    lr_text text = { 0 };
    if (!(text.data = JS_ToCStringLen(context, &text.length, arguments[0])))
        return JS_EXCEPTION;
    lr_json_document document;
    const JSValue result =
        index_text(parser, text, &document)
            ? build(&(builder){ context, parser }, lr_lazy_container(&document, 0))
            : JS_Call(context, *own_parse, this_value, count, arguments);
    JS_FreeCString(context, text.data);
    return result;
}

bool lr_js_replace_json_parse(JSContext *context, lr_js_json_parser *parser)
{
    parser->kernels = lr_kernels_choose();
    JS_SetRuntimeOpaque(JS_GetRuntime(context), parser);
    const JSValue globals = JS_GetGlobalObject(context);
    const JSValue json = JS_GetPropertyStr(context, globals, "JSON");
    JSValue own_parse = JS_GetPropertyStr(context, json, "parse");
    const JSValue replacement =
        JS_NewCFunctionData(context, parse, PARAMETER_COUNT, 0, 1, &own_parse);
    const bool is_replaced =
        !JS_IsException(own_parse) && !JS_IsException(replacement) &&
        JS_DefinePropertyValueStr(context, replacement, "name", JS_NewString(context, "parse"),
                                  JS_PROP_CONFIGURABLE) >= 0 &&
        JS_SetPropertyStr(context, json, "parse", JS_DupValue(context, replacement)) >= 0;
    JS_FreeValue(context, replacement);
    JS_FreeValue(context, own_parse);
    JS_FreeValue(context, json);
    JS_FreeValue(context, globals);
    return is_replaced;
}

void lr_js_json_parser_release(lr_js_json_parser *parser)
{
    lr_buffer_release(&parser->index);
    lr_buffer_release(&parser->decoded);
}
