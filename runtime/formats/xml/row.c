#include "runtime/formats/xml/row.h"

#include "runtime/base/vector.h"
#include "runtime/formats/xml/sax.h"
#include "runtime/json/members.h"

typedef struct open_element {
    size_t first_member;
    bool keeps_space; /* by `xml:space`, here or further out */
} open_element;

typedef struct row_builder {
    lr_context *cx;
    lr_members members;
    LR_VECTOR(open_element) open;
    lr_buffer run; /* the text since the last tag */
    /* The part of the run from its first CDATA section to its last, which is never trimmed. */
    size_t literal_start;
    size_t literal_end;
    lr_json root;
} row_builder;

static lr_status add_text(void *state, lr_text piece)
{
    row_builder *builder = state;
    lr_buffer_text(&builder->run, piece);
    return lr_buffer_status(&builder->run);
}

static lr_status add_cdata(void *state, lr_text section)
{
    row_builder *builder = state;
    if (builder->literal_end == 0)
        builder->literal_start = builder->run.length;
    builder->literal_end = builder->run.length + section.length;
    return add_text(builder, section);
}

static lr_text trimmed_run(const row_builder *builder)
{
    const lr_text run = lr_buffer_view(&builder->run);
    if (builder->literal_end == 0)
        return lr_text_trim(run);
    const lr_text before = lr_text_trim(lr_text_slice(run, 0, builder->literal_start));
    const lr_text after = lr_text_trim(lr_text_slice(run, builder->literal_end, run.length));
    return lr_text_slice(
        run, before.length > 0 ? (size_t)(before.data - run.data) : builder->literal_start,
        after.length > 0 ? (size_t)(after.data - run.data) + after.length : builder->literal_end);
}

/* White space alone is text only in an element that has no children. */
static lr_status take_run(row_builder *builder, bool keeps_space, bool is_alone, lr_json *out)
{
    lr_text text = trimmed_run(builder);
    if (keeps_space && (is_alone || text.length > 0))
        text = lr_buffer_view(&builder->run);
    text.data = text.length > 0 ? lr_arena_copy(&builder->cx->arena, text) : "";
    *out = lr_json_scalar(LR_JSON_STRING, text);
    builder->run.length = builder->literal_end = 0;
    return text.data ? LR_OK : LR_NOMEM;
}

static lr_status push_run(row_builder *builder, bool keeps_space)
{
    if (builder->run.length == 0)
        return LR_OK;
    lr_json text;
    LR_TRY(take_run(builder, keeps_space, false, &text));
    return text.length > 0 ? lr_members_push(&builder->members, LR_TEXT("content"), text) : LR_OK;
}

static lr_status push_named(row_builder *builder, const char *name, lr_json value)
{
    lr_text key = lr_text_of(name);
    key.data = lr_arena_copy(&builder->cx->arena, key);
    return key.data ? lr_members_push(&builder->members, key, value) : LR_NOMEM;
}

static bool declares_namespace(const char *name)
{
    const size_t length = strlen("xmlns");
    return strncmp(name, "xmlns", length) == 0 && (name[length] == '\0' || name[length] == ':');
}

static lr_status on_open(void *state, const char *name, lr_sax_attributes attributes)
{
    (void)name;
    row_builder *builder = state;
    bool keeps_space =
        builder->open.count > 0 && builder->open.items[builder->open.count - 1].keeps_space;
    LR_TRY(push_run(builder, keeps_space));
    const size_t first_member = builder->members.count;
    for (; *attributes; attributes += 2) {
        if (declares_namespace(attributes[0]))
            continue;
        lr_text value;
        LR_TRY(lr_sax_value(builder->cx, attributes[1], &value));
        if (strcmp(attributes[0], "xml:space") == 0)
            keeps_space = lr_text_is(value, "preserve");
        else
            LR_TRY(push_named(builder, attributes[0], lr_json_scalar(LR_JSON_STRING, value)));
    }
    return LR_PUSH(&builder->cx->arena, builder->open, (open_element){ first_member, keeps_space });
}

/* XML Schema's `xsi:nil`, under whatever prefix the file gives it. */
static bool is_nil_mark(const lr_json_member *member)
{
    const lr_text suffix = LR_TEXT(":nil");
    const lr_text key = member->key;
    return key.length > suffix.length && member->value.kind == LR_JSON_STRING &&
           lr_text_equal(lr_text_slice(key, key.length - suffix.length, key.length), suffix) &&
           (lr_text_is(lr_json_chars(&member->value), "true") ||
            lr_text_is(lr_json_chars(&member->value), "1"));
}

static lr_status on_close(void *state, const char *name)
{
    row_builder *builder = state;
    lr_members *members = &builder->members;
    const open_element closed = builder->open.items[--builder->open.count];
    const bool is_root = builder->open.count == 0;
    lr_json value;
    if (members->count == closed.first_member && !is_root) {
        LR_TRY(take_run(builder, closed.keeps_space, true, &value));
        return push_named(builder, name, value);
    }
    LR_TRY(push_run(builder, closed.keeps_space));
    LR_TRY(lr_members_close(members, closed.first_member, is_root ? &builder->root : &value));
    if (is_root)
        return LR_OK;
    return push_named(builder, name,
                      value.length == 1 && is_nil_mark(value.members) ? lr_json_null : value);
}

lr_status lr_xml_read_row(lr_context *cx, lr_text text, lr_row *out)
{
    static const lr_sax_handlers handlers = { on_open, on_close, add_text, add_cdata };
    row_builder builder = { .cx = cx, .members = { cx }, .run = lr_scratch(cx) };
    size_t consumed = 0;
    text = lr_text_trim(text);
    LR_TRY(lr_sax_parse_text(cx, text, &handlers, &builder, &consumed));
    if (builder.root.kind != LR_JSON_OBJECT || consumed < text.length)
        return lr_reject(cx, "a record must be one XML element, not `%.*s`", LR_SHOW(text));
    *out = lr_row_empty(cx);
    LR_TRY(lr_row_reserve(cx, out, builder.root.length));
    for (uint32_t i = 0; i < builder.root.length; i++) {
        const lr_json_member *member = &builder.root.members[i];
        lr_value value = lr_null();
        if (member->value.kind != LR_JSON_NULL)
            LR_TRY(lr_json_unwrap(cx, &member->value, &value));
        LR_TRY(lr_row_add_named(cx, out, member->key, value));
    }
    return LR_OK;
}
