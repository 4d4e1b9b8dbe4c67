/* Building nodes. */
#include "grammar/expression/reader.h"
#include "runtime/base/vector.h"

enum {
    /* A long sum or a long `else if` does not look nested to its writer, so each link of such a
     * chain counts as a fraction of a level. */
    LINKS_PER_LEVEL = 8,
    MAX_LEVELS = 1024, /* whatever the limit says, for the sake of the C stack */
};

static bool succeeded(lr_expression_reader *reader, lr_status status)
{
    if (reader->status == LR_OK)
        reader->status = status;
    return reader->status == LR_OK;
}

lr_expr *lr_expr_new(lr_expression_reader *reader, lr_expr_kind kind, lr_lexeme token)
{
    lr_expr *node = LR_NEW(&reader->cx->arena, lr_expr);
    if (!node) {
        succeeded(reader, LR_NOMEM);
        return &reader->spare;
    }
    *node = (lr_expr){ .kind = kind,
                       .op = token.op,
                       .span = token.span,
                       .token = token.span,
                       .name = lr_span_text(reader->source, token.span) };
    return node;
}

static bool next_child_extends_chain(const lr_expr *parent)
{
    if (parent->kind == LR_EXPR_CONDITIONAL || parent->kind == LR_EXPR_IF)
        return parent->count == 2;
    return parent->count == 0 && (parent->kind == LR_EXPR_BINARY || lr_expr_is_link(parent));
}

static lr_status adopt(lr_expression_reader *reader, lr_expr *parent, lr_expr *child)
{
    lr_context *cx = reader->cx;
    const uint32_t levels = cx->limits.depth < MAX_LEVELS ? cx->limits.depth : MAX_LEVELS;
    const uint32_t height =
        child->height + (next_child_extends_chain(parent) ? 1 : LINKS_PER_LEVEL);
    if (height > levels * LINKS_PER_LEVEL)
        return lr_expression_refuse(cx, reader->error, LR_EXPRESSION_TOO_LARGE, parent->token,
                                    "the expression has more than %u levels of nesting", levels);
    LR_TRY(LR_APPEND(&cx->arena, parent->children, parent->count, parent->capacity, child));
    if (height > parent->height)
        parent->height = height;
    if (child->span.start < parent->span.start)
        parent->span.start = child->span.start;
    if (child->span.end > parent->span.end)
        parent->span.end = child->span.end;
    return LR_OK;
}

lr_expr *lr_expr_add(lr_expression_reader *reader, lr_expr *parent, lr_expr *child)
{
    if (child && reader->status == LR_OK)
        reader->status = adopt(reader, parent, child);
    return parent;
}

lr_expr *lr_expr_until(lr_expr *node, lr_lexeme last)
{
    node->span.end = last.span.end;
    return node;
}

/* `:'name'` is short for `this.getValue('name')`, and gets the same tree. */
lr_expr *lr_expr_column(lr_expression_reader *reader, lr_lexeme token)
{
    lr_expr *call = lr_expr_new(reader, LR_EXPR_METHOD, token);
    call->name = LR_TEXT("getValue");
    lr_expr *row = lr_expr_new(reader, LR_EXPR_NAME, token);
    row->name = LR_TEXT("this");
    token.span.start++;
    return lr_expr_add(reader, lr_expr_add(reader, call, row), lr_expr_literal(reader, token));
}

lr_expr *lr_expr_literal(lr_expression_reader *reader, lr_lexeme token)
{
    lr_expr *node = lr_expr_new(reader, LR_EXPR_LITERAL, token);
    if (reader->status == LR_OK)
        reader->status = lr_literal_value(reader, token.span, &node->value);
    return node;
}

lr_status lr_qualified_name(lr_expression_reader *reader, lr_span space, lr_span name, lr_text *out)
{
    lr_buffer joined = lr_scratch(reader->cx);
    lr_buffer_text(&joined, lr_span_text(reader->source, space));
    lr_buffer_put(&joined, ':');
    lr_buffer_text(&joined, lr_span_text(reader->source, name));
    *out = lr_buffer_view(&joined);
    return lr_buffer_status(&joined);
}

lr_expr *lr_expr_qualified(lr_expression_reader *reader, lr_lexeme space, lr_lexeme name)
{
    const lr_lexeme both = { .span = { space.span.start, name.span.end } };
    lr_expr *node = lr_expr_new(reader, LR_EXPR_CALL, both);
    succeeded(reader, lr_qualified_name(reader, space.span, name.span, &node->name));
    return node;
}

lr_expr *lr_expr_assignment(lr_expression_reader *reader, lr_expr *target, lr_lexeme sign,
                            lr_expr *value)
{
    const bool is_place = target->kind == LR_EXPR_NAME || target->kind == LR_EXPR_MEMBER ||
                          target->kind == LR_EXPR_INDEX;
    if (!is_place && reader->status == LR_OK) {
        reader->status = lr_syntax_error(reader, sign.span,
                                         "only a name, a member or an element can be assigned to");
        reader->error->suggestion = sign.op == LR_OPERATOR_NONE ? "==" : NULL;
    }
    lr_expr *node = lr_expr_add(reader, lr_expr_new(reader, LR_EXPR_ASSIGN, sign), target);
    return lr_expr_add(reader, node, value);
}

lr_expr *lr_expr_end_call(lr_expr *call, lr_lexeme closer)
{
    const bool is_size = lr_text_is(call->name, "size");
    if (call->kind == LR_EXPR_METHOD && call->count == 1 &&
        (is_size || lr_text_is(call->name, "empty"))) {
        call->kind = LR_EXPR_UNARY;
        call->op = is_size ? LR_OPERATOR_SIZE : LR_OPERATOR_EMPTY;
    }
    return lr_expr_until(call, closer);
}
