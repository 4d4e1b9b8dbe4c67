/* The rows of one side of a join, each with its key, in the order in which they came. They are kept
 * in memory while they fit there with an index, and otherwise in a temporary file. Once a table is
 * complete, threads may share it. */
#pragma once

#include "runtime/base/spill_buffer.h"
#include "runtime/engine/operator.h"
#include "runtime/engine/operators/key_table.h"

typedef struct lr_join_entry {
    lr_text key; /* empty if the row can match nothing */
    lr_text row;
    uint64_t number; /* from 0 */
    uint64_t place;  /* the first entry is at 0, and each of the others at the `end` of the last */
    uint64_t end;
    uint64_t next_match; /* in an indexed table, the place of the next with this key; else 0 */

    /* Set only for a record that counts as filtered if all of its rows are dropped. */
    bool starts_record;
    bool ends_record;
} lr_join_entry;

typedef struct lr_join_table {
    size_t max_memory; /* the rest starts as zero */
    uint64_t count;
    size_t index_memory; /* that an index would take */
    lr_buffer memory;
    lr_spill_buffer file;
    lr_key_table index;
    bool is_spilled;
    bool is_indexed;
} lr_join_table;

/* Copies an entry's key, row and flags. */
lr_status lr_join_table_add(lr_join_table *table, const lr_join_entry *entry, lr_fault *fault);

/* Makes the key and the packed row of an entry, in the context's arena. */
typedef lr_status lr_join_entry_maker(void *user, lr_context *cx, const lr_row *row,
                                      lr_join_entry *out);

/* For an operator's `push`: adds all the rows of a record, or rejects them all. */
lr_status lr_join_table_push(lr_join_table *table, lr_context *cx, const lr_provenance *from,
                             lr_rows rows, lr_join_entry_maker *make, void *user);

/* Either of these completes a table. The first indexes it unless it has spilled, and the second
 * frees its memory for other work. */
lr_status lr_join_table_index(lr_join_table *table, lr_fault *fault);
lr_status lr_join_table_spill(lr_join_table *table, lr_fault *fault);

void lr_join_table_release(lr_join_table *table);

/* ---- Reading an indexed table ---- */

typedef struct lr_join_matches {
    uint64_t first; /* places */
    uint64_t last;
    uint64_t first_number;
    uint64_t count;
    lr_text first_row;
} lr_join_matches;

/* NULL if no entry has the key. */
static inline const lr_join_matches *lr_join_table_find(const lr_join_table *table, lr_text key)
{
    return lr_key_table_find(&table->index, key);
}

lr_join_entry lr_join_table_entry(const lr_join_table *table, uint64_t place);

/* ---- Reading any complete table ---- */

typedef struct lr_join_reader {
    const lr_join_table *table; /* the rest starts as zero */
    lr_buffer window;           /* a part of the table's file */
    uint64_t window_start;
} lr_join_reader;

/* The entry lasts until the next call. Gives LR_END for the place after the last. */
lr_status lr_join_read(lr_join_reader *reader, uint64_t place, lr_join_entry *out, lr_fault *fault);
void lr_join_reader_release(lr_join_reader *reader);

/* ---- Counting the records whose rows were all dropped ---- */

typedef struct lr_dropped_rows {
    uint64_t end;  /* of the last */
    bool is_whole; /* so far, its record has lost every row */
} lr_dropped_rows;

/* Takes a table's dropped entries in order. True if this one's record now counts as filtered. */
bool lr_join_drop(lr_dropped_rows *dropped, const lr_join_entry *entry);
