#include "runtime/vm/file/wire.h"
#include "runtime/simd/kernels.h"

void lr_wire_put_text(lr_buffer *out, lr_text text)
{
    lr_wire_put32(out, (uint32_t)text.length);
    lr_buffer_text(out, text);
}

static void fail(lr_wire *wire, lr_status status)
{
    if (wire->status == LR_OK)
        wire->status = status;
    wire->rest = LR_TEXT("");
}

void lr_wire_require(lr_wire *wire, bool condition)
{
    if (!condition)
        fail(wire, LR_INVALID);
}

static lr_text take(lr_wire *wire, size_t size)
{
    lr_wire_require(wire, size <= wire->rest.length);
    if (wire->status != LR_OK)
        return LR_TEXT("");
    const lr_text taken = lr_text_slice(wire->rest, 0, size);
    wire->rest = lr_text_slice(wire->rest, size, wire->rest.length);
    return taken;
}

uint32_t lr_wire_take32(lr_wire *wire)
{
    const lr_text bytes = take(wire, sizeof(uint32_t));
    return bytes.length > 0 ? lr_load32(bytes.data) : 0;
}

uint64_t lr_wire_take64(lr_wire *wire)
{
    const lr_text bytes = take(wire, sizeof(uint64_t));
    return bytes.length > 0 ? lr_load64(bytes.data) : 0;
}

lr_text lr_wire_take_bytes(lr_wire *wire)
{
    return take(wire, lr_wire_take32(wire));
}

lr_text lr_wire_take_text(lr_wire *wire)
{
    const lr_text bytes = lr_wire_take_bytes(wire);
    lr_wire_require(wire, wire->cx->kernels->is_utf8(bytes));
    const char *copy = lr_arena_copy(&wire->cx->arena, bytes);
    if (!copy)
        fail(wire, LR_NOMEM);
    return wire->status == LR_OK ? (lr_text){ copy, bytes.length } : LR_TEXT("");
}

void *lr_wire_take_array(lr_wire *wire, size_t item_size, uint32_t *count)
{
    const uint32_t claimed = lr_wire_take32(wire);
    lr_wire_require(wire, claimed <= wire->rest.length / sizeof(uint32_t));
    void *items =
        wire->status == LR_OK ? lr_arena_array(&wire->cx->arena, claimed, item_size) : NULL;
    if (!items)
        fail(wire, LR_NOMEM);
    *count = items ? claimed : 0;
    return items;
}

lr_status lr_wire_finish(lr_wire *wire, const char *section)
{
    lr_wire_require(wire, wire->rest.length == 0);
    if (wire->status != LR_INVALID)
        return wire->status;
    return lr_fail(&wire->cx->fault, LR_INVALID, "the program file is damaged, in its %s", section);
}
