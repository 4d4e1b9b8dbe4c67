/* What decompress.c needs of each codec. */
#pragma once

#include "runtime/formats/compression/decompress.h"

/* The most that a decoder may keep of earlier output. It allows every ordinary level of each tool.
 */
enum { LR_MAX_WINDOW_BITS = 27 };

/* A step moves both parts on by what it has used. Neither is longer than UINT32_MAX. */
typedef struct lr_codec_step {
    lr_text input;
    char *output;
    size_t room;
} lr_codec_step;

/* With LR_MISMATCH, a function's fault holds only the library's reason. */
struct lr_codec {
    const char *name;
    size_t state_size;
    bool has_padding;     /* zeros may follow a stream */
    bool ignores_trailer; /* a block has one stream, and whatever follows that is ignored */

    /* Starts a stream. The state is zeroed for the first, and as that left it for a later one. */
    lr_status (*start)(void *state, lr_fault *fault);
    /* Gives LR_END once the stream's last byte has been put out. */
    lr_status (*step)(void *state, lr_codec_step *step, lr_fault *fault);
    void (*release)(void *state);

    /* A codec that has no streams has this in place of those. */
    lr_status (*block)(lr_text block, uint64_t max_bytes, lr_buffer *out, lr_fault *fault);
};

static inline void lr_codec_advance(lr_codec_step *step, size_t input_left, size_t room_left)
{
    step->input = lr_text_slice(step->input, step->input.length - input_left, step->input.length);
    step->output += step->room - room_left;
    step->room = room_left;
}

lr_status lr_refuse_window(const lr_codec *codec, lr_fault *fault);
