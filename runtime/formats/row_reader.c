#include "runtime/formats/row_reader.h"

lr_status lr_show_typed_row(lr_context *cx, const lr_origin *origin, lr_text record, lr_row *out)
{
    const lr_row_reader *reader = origin->row_reader;
    lr_value *cells = LR_NEW_ARRAY(&cx->arena, lr_value, origin->column_count);
    const lr_status status = cells ? reader->read(reader, cx, record, cells) : LR_NOMEM;
    if (status == LR_NOMEM || (status == LR_REJECT && cx->fault.code == LR_FAULT_LIMIT))
        return status;
    *out = lr_row_empty(cx);
    for (uint32_t i = 0; i < origin->column_count; i++)
        if (!lr_is_omitted(cells[i]))
            LR_TRY(lr_row_add_named(cx, out, origin->columns[i], cells[i]));
    return reader->add_columns && reader->add_columns(reader, cx, record, out) == LR_NOMEM
               ? LR_NOMEM
               : LR_OK;
}
