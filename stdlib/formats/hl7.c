/* parse-as-hl7: version 2 messages in the pipe encoding. */
#include "compiler/infer/hooks.h"
#include "runtime/json/members.h"
#include "runtime/json/spread.h"
#include "runtime/number/print.h"
#include "stdlib/formats/depth.h"

enum { ARG_COLUMN, ARG_DEPTH };
enum { SEGMENT_NAME_LENGTH = 3, MESSAGE_TYPE_FIELD = 9 };

/* The separators, in the order that the header gives them, and the letters that escape them. */
enum { FIELD, COMPONENT, REPEAT, ESCAPE, SUBCOMPONENT, SEPARATOR_COUNT };
static const char escape_letters[SEPARATOR_COUNT] = { 'F', 'S', 'R', 'E', 'T' };

typedef struct hl7_reader {
    lr_context *cx;
    lr_members members;
    char separators[SEPARATOR_COUNT];
} hl7_reader;

/* Takes the text up to a separator off the front, with the separator. */
static lr_text take_part(lr_text *rest, char separator)
{
    const char *end = memchr(rest->data, separator, rest->length);
    const lr_text part = { rest->data, end ? (size_t)(end - rest->data) : rest->length };
    *rest = lr_text_slice(*rest, part.length + (end ? 1 : 0), rest->length);
    return part;
}

/* Escapes other than those of the separators, such as `\.br\`, stay as written. */
static lr_status unescape(const hl7_reader *hl7, lr_text *text)
{
    const char escape = hl7->separators[ESCAPE];
    if (!lr_text_has_char(*text, escape))
        return LR_OK;
    lr_buffer plain = lr_scratch(hl7->cx);
    for (lr_text rest = *text; rest.length > 0;) {
        const lr_text before = take_part(&rest, escape);
        const char *opening = before.data + before.length;
        const lr_text code = take_part(&rest, escape);
        const lr_text written = { opening, (size_t)(rest.data - opening) };
        const bool is_one_letter = code.length == 1 && written.length == code.length + 2;
        const char *letter =
            is_one_letter ? memchr(escape_letters, code.data[0], SEPARATOR_COUNT) : NULL;
        lr_buffer_text(&plain, before);
        if (letter)
            lr_buffer_put(&plain, hl7->separators[letter - escape_letters]);
        else
            lr_buffer_text(&plain, written);
    }
    *text = lr_buffer_view(&plain);
    return lr_buffer_status(&plain);
}

static lr_status push_numbered(hl7_reader *hl7, int64_t number, lr_json value)
{
    char digits[LR_NUMBER_SIZE];
    const size_t length = (size_t)(lr_print_long(digits, number) - digits);
    const char *key = lr_arena_copy(&hl7->cx->arena, (lr_text){ digits, length });
    return key ? lr_members_push(&hl7->members, (lr_text){ key, length }, value) : LR_NOMEM;
}

static bool is_inner_separator(const hl7_reader *hl7, char c)
{
    return c == hl7->separators[COMPONENT] || c == hl7->separators[SUBCOMPONENT];
}

static lr_status push_parts(hl7_reader *hl7, int64_t number, lr_text text, int32_t inner);

/* Adds a field, component or subcomponent, unless all of it is empty. `inner` separates its parts.
 */
static lr_status push_part(hl7_reader *hl7, int64_t number, lr_text text, int32_t inner)
{
    /* Empty parts at the end do not make it one of several parts. */
    while (text.length > 0 && is_inner_separator(hl7, text.data[text.length - 1]))
        text.length--;
    if (text.length == 0)
        return LR_OK;
    if (lr_text_has_char(text, hl7->separators[COMPONENT]) ||
        lr_text_has_char(text, hl7->separators[SUBCOMPONENT]))
        return push_parts(hl7, number, text, inner);
    LR_TRY(unescape(hl7, &text));
    return push_numbered(hl7, number, lr_json_scalar(LR_JSON_STRING, text));
}

static lr_status push_parts(hl7_reader *hl7, int64_t number, lr_text text, int32_t inner)
{
    const size_t start = hl7->members.count;
    for (int64_t part = 1; text.length > 0; part++)
        LR_TRY(push_part(hl7, part, take_part(&text, hl7->separators[inner]), SUBCOMPONENT));
    if (hl7->members.count == start)
        return LR_OK;
    lr_json parts;
    LR_TRY(lr_members_close(&hl7->members, start, &parts));
    return push_numbered(hl7, number, parts);
}

static bool is_segment_name(lr_text name)
{
    for (size_t at = 0; at < name.length; at++)
        if (!lr_is_digit(name.data[at]) && (name.data[at] < 'A' || name.data[at] > 'Z'))
            return false;
    return name.length == SEGMENT_NAME_LENGTH;
}

static lr_status push_segment(hl7_reader *hl7, lr_text rest)
{
    const char *separators = hl7->separators;
    const lr_text name = take_part(&rest, separators[FIELD]);
    if (!is_segment_name(name))
        return lr_reject(hl7->cx, "`%.*s` is not the name of an HL7 segment", LR_SHOW(name));
    const size_t start = hl7->members.count;
    int64_t number = 1;
    if (lr_text_is(name, "MSH") && rest.length > 0) {
        /* The separators themselves are its first two fields. */
        const lr_text bar = { name.data + name.length, 1 };
        const lr_text others = take_part(&rest, separators[FIELD]);
        LR_TRY(push_numbered(hl7, number++, lr_json_scalar(LR_JSON_STRING, bar)));
        LR_TRY(push_numbered(hl7, number++, lr_json_scalar(LR_JSON_STRING, others)));
    }
    for (; rest.length > 0; number++) {
        /* The message's type has numbered components even when there is only one. */
        const bool is_type = number == MESSAGE_TYPE_FIELD && lr_text_is(name, "MSH");
        for (lr_text field = take_part(&rest, separators[FIELD]); field.length > 0;)
            LR_TRY((is_type ? push_parts : push_part)(
                hl7, number, take_part(&field, separators[REPEAT]), COMPONENT));
    }
    lr_json fields;
    LR_TRY(lr_members_close(&hl7->members, start, &fields));
    return lr_members_push(&hl7->members, name, fields);
}

static bool read_separators(hl7_reader *hl7, lr_text text)
{
    if (!lr_text_starts_with(text, LR_TEXT("MSH")) ||
        text.length < SEGMENT_NAME_LENGTH + SEPARATOR_COUNT)
        return false;
    for (size_t i = 0; i < SEPARATOR_COUNT; i++) {
        const char separator = text.data[SEGMENT_NAME_LENGTH + i];
        const bool is_visible_ascii = separator > ' ' && separator <= '~';
        if (!is_visible_ascii || memchr(hl7->separators, separator, i))
            return false;
        hl7->separators[i] = separator;
    }
    return true;
}

static lr_text without_indent(lr_text text)
{
    const lr_text trimmed = lr_text_trim(text);
    return trimmed.length == 0
               ? trimmed
               : lr_text_slice(text, (size_t)(trimmed.data - text.data), text.length);
}

static lr_status read_message(lr_context *cx, lr_text text, lr_json *out)
{
    hl7_reader hl7 = { .cx = cx, .members = { cx } };
    text = without_indent(text);
    if (!read_separators(&hl7, text))
        return lr_reject(cx, "an HL7 message starts with `MSH` and five separators, not `%.*s`",
                         LR_SHOW(text));
    /* Editors turn the carriage returns into line feeds. */
    const char segment_end = lr_text_has_char(text, '\r') ? '\r' : '\n';
    while (text.length > 0) {
        const lr_text segment = without_indent(take_part(&text, segment_end));
        if (segment.length > 0)
            LR_TRY(push_segment(&hl7, segment));
    }
    return lr_members_close(&hl7.members, 0, out);
}

static lr_status prepare_prefix(lr_setup *setup)
{
    setup->prepared =
        lr_arena_printf(&setup->cx->arena, "%s_hl7", setup->args[ARG_COLUMN].text.data);
    return setup->prepared ? LR_OK : LR_NOMEM;
}

static lr_status parse_hl7(lr_call *call, lr_row *row)
{
    lr_column *column = call->args[ARG_COLUMN].column;
    if (lr_row_find(call->cx, row, column) == LR_MISSING)
        return LR_OK;
    lr_value source;
    LR_TRY(lr_row_get(call->cx, row, column, &source));
    if (source.type != LR_STRING)
        return lr_reject_type(call, column, source, "a string");
    lr_json *message = LR_NEW(&call->cx->arena, lr_json);
    if (!message)
        return LR_NOMEM;
    LR_TRY(read_message(call->cx, lr_chars(source), message));
    return lr_json_spread(call->cx, row, lr_text_of(call->prepared), message,
                          lr_spread_depth(&call->args[ARG_DEPTH]));
}

const lr_directive lr_hl7_directives[] = {
    { .name = "parse-as-hl7",
      .doc = "Add a column for each field and component of an HL7 version 2 message.",
      .params = { [ARG_COLUMN] = { "column", LR_ARG_COLUMN, LR_BARE_WORD, .effects = LR_READS,
                                   .accepts = LR_A(STRING) },
                  [ARG_DEPTH] = { "depth", LR_ARG_NUMBER, LR_BARE_REST, .optional = true } },
      .derives = (const lr_derived[]){ { "$0_hl7*" }, { NULL } },
      .traits = LR_PARSES_TEXT,
      .examples = { { "parse-as-hl7 :body\nkeep :body_hl7_MSH_3,:body_hl7_OBX_3_2",
                      "{\"body\":\"MSH|^~\\\\&|LAB\\rOBX|1|NM|GLU^Glucose\"}",
                      "{\"body_hl7_MSH_3\":\"LAB\",\"body_hl7_OBX_3_2\":\"Glucose\"}" } },
      .prepare = prepare_prefix,
      .run = parse_hl7,
      .infer = lr_infer_as_declared },
    { NULL },
};
