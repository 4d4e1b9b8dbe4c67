/* The rows of one span of time, in a file of a checkpoint. Rows are added in memory, and written as
 * one block at a time. No descriptor stays open, so there may be any number of logs. */
#pragma once

#include "runtime/engine/windows/folder.h"

typedef struct lr_log_entry {
    lr_text identity; /* the same each time that this row of a message comes; may be empty */
    lr_text row;      /* packed */
    uint32_t input;   /* of the operator */
    /* The row is all that this run counted as emitted for its record. It is read back as false if
     * an earlier run wrote it. */
    bool is_only_use;
} lr_log_entry;

/* Times are in milliseconds since 1970. */
typedef struct lr_log {
    int64_t start;
    uint64_t size; /* these two count what is written */
    uint64_t entry_count;
    uint64_t recovered_size; /* the part that earlier runs wrote */
    int64_t first_added_at;
    int64_t last_added_at;
    bool is_closed; /* it takes no more rows */

    lr_buffer block; /* that is yet to be written */
    uint32_t block_entry_count;

    /* These belong to the log's owner. */
    bool is_passed;
    bool is_taken;
    int64_t quiet_since; /* by the checkpoint's `listened_ms` */
    struct lr_log *next_unsynced;
} lr_log;

/* Sets `start` and `is_closed` from the name of a log's file. Gives false for any other name. */
bool lr_log_parse_name(const char *name, lr_log *out);

/* Fills in the rest from the file, and cuts off a last block that was not wholly written. */
lr_status lr_log_recover(lr_log *log, const lr_folder *folder, lr_fault *fault);

lr_status lr_log_add(lr_log *log, lr_log_entry entry, int64_t now);

/* The block must be synced, here or by the caller, before the next one is written. */
lr_status lr_log_write(lr_log *log, const lr_folder *folder, bool syncs, lr_fault *fault);

/* After either, the folder needs syncing. */
lr_status lr_log_close(lr_log *log, const lr_folder *folder, lr_fault *fault);
lr_status lr_log_remove(const lr_log *log, const lr_folder *folder, lr_fault *fault);

typedef struct lr_log_reader {
    const lr_log *log; /* NULL unless it is open */
    const lr_folder *folder;
    int descriptor;
    uint64_t offset;
    uint64_t end;
    lr_buffer block;
    lr_text rest;
} lr_log_reader;

/* Reads what has been written so far. The reader needs closing whatever this gives. */
lr_status lr_log_reader_open(lr_log_reader *reader, const lr_log *log, const lr_folder *folder,
                             lr_fault *fault);

/* The entry lasts until the next call. Gives LR_END after the last. */
lr_status lr_log_read(lr_log_reader *reader, lr_log_entry *out, lr_fault *fault);
void lr_log_rewind(lr_log_reader *reader);
void lr_log_reader_close(lr_log_reader *reader);

/* Gives LR_IO, for an entry that makes no sense. */
lr_status lr_log_damaged(const lr_log_reader *reader, lr_fault *fault);
