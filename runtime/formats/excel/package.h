/* The zip file around a workbook. A package lasts as long as its context's record, and reports its
 * faults there. */
#pragma once

#include "runtime/data/context.h"

typedef struct lr_package {
    lr_context *cx;
    const struct lr_libzip *zip;
    struct zip *archive;
    bool is_streamed; /* its rows are passed on as they are read, rather than held */
    uint64_t packed_bytes;
    uint64_t held_bytes; /* unpacked so far, from entries that are not streamed */
} lr_package;

/* Each rejects a file of another kind, and names that kind if it can. The second is streamed. */
lr_status lr_package_open_bytes(lr_context *cx, lr_text bytes, lr_package **out);
lr_status lr_package_open_file(lr_context *cx, int descriptor, lr_package **out);

bool lr_package_has(const lr_package *package, const char *path);

typedef struct lr_package_entry {
    lr_package *package;
    struct zip_file *file;
    bool is_streamed;
    uint64_t size; /* as the zip file claims */
    uint64_t read_bytes;
} lr_package_entry;

/* What may be unpacked is bounded by the limits. An entry that `may_stream`, of a package that is
 * streamed, may be of any size unless it grows as only a bomb does. */
lr_status lr_package_entry_open(lr_package *package, const char *path, bool may_stream,
                                lr_package_entry *out);

/* Fills up to *size bytes and sets *size to how many. That is 0 at the end, which is when the
 * checksum is compared. */
lr_status lr_package_entry_read(lr_package_entry *entry, char *bytes, size_t *size);
void lr_package_entry_release(lr_package_entry *entry);
