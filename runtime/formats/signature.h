/* Tells what a file is from its first bytes. */
#pragma once

#include "runtime/formats/compression/decompress.h"
#include "runtime/formats/origin.h"

typedef struct lr_signature {
    const char *title; /* as in "it is a PDF document" */
    lr_text magic;
    uint32_t offset;

    /* Text may start with the same letters, so this must come too, within that many bytes. */
    lr_text evidence;
    uint32_t within;

    /* What lariat does with such a file. If all are zero, it refuses it. */
    const lr_codec *codec;
    bool is_zip;
    lr_input_format format;

    bool is_compound;      /* the reader of workbooks can say more about why it is refused */
    const char *extension; /* of a compressed file or a zip */
    const char *way_out;   /* may be NULL */
} lr_signature;

/* Sets `*out`, to NULL for text and whatever else has no known signature. Gives false if that takes
 * more bytes, which it never does once a line of ordinary text has come. */
bool lr_find_signature(lr_text start, bool is_complete, const lr_signature **out);

/* The compression or archive that the end of the name promises, or NULL. */
const lr_signature *lr_packing_named(lr_text name);
