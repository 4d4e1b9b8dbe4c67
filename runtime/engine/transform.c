#include "runtime/engine/transform.h"

void lr_transform_free(lr_transform *transform)
{
    if (transform && transform->ops->free)
        transform->ops->free(transform);
}

static lr_status pass_on(void *state, lr_row *record, lr_rows *out)
{
    (void)state;
    *out = (lr_rows){ record, 1 };
    return LR_OK;
}

lr_transform lr_copy_transform(bool takes_bytes)
{
    static const lr_transform_ops ops = { .apply = pass_on };
    return (lr_transform){ .ops = &ops,
                           .output_count = 1,
                           .hint.format = takes_bytes ? LR_FROM_LINES : LR_FROM_DEFAULT,
                           .takes_bytes = takes_bytes };
}

static lr_status encode_raw(const lr_encoder *encoder, void *state, lr_context *cx,
                            const lr_row *row, lr_buffer *out)
{
    (void)encoder;
    (void)state;
    (void)cx;
    lr_buffer_text(out, lr_chars(row->cells[0]));
    lr_buffer_put(out, '\n');
    return lr_buffer_status(out);
}

const lr_encoder lr_raw_encoder = { .encode = encode_raw };
