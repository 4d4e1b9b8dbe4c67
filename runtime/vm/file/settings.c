#include "runtime/vm/file/settings.h"

#include "runtime/vm/file/wire.h"

lr_status lr_settings_write(lr_settings settings, lr_buffer *out)
{
    lr_wire_put32(out, settings.count);
    for (uint32_t i = 0; i < settings.count; i++) {
        lr_wire_put_text(out, lr_text_of(settings.items[i].name));
        lr_wire_put_text(out, lr_text_of(settings.items[i].value));
    }
    return LR_OK;
}

lr_status lr_settings_read(lr_context *cx, lr_text bytes, lr_settings *out)
{
    lr_wire wire = { cx, bytes };
    out->items = lr_wire_take_array(&wire, sizeof *out->items, &out->count);
    out->capacity = out->count;
    for (uint32_t i = 0; i < out->count; i++) {
        out->items[i].name = lr_wire_take_text(&wire).data;
        out->items[i].value = lr_wire_take_text(&wire).data;
    }
    return lr_wire_finish(&wire, "options for reading");
}
