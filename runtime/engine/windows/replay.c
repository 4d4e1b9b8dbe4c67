/* The identities of a short log are kept in a set as it is read. Those of a long one are divided by
 * their hash into partitions, each of which fits in a set, and has a region of a scratch file:
 *
 * 1. The log is read to count each partition's digests, which gives the regions.
 * 2. It is read again to write the digests to their regions, in the log's order.
 * 3. Each region goes through a set, and its repeated digests are overwritten with zero.
 * 4. The log is read for its rows. An entry is a repeat if the next digest in its region is zero.
 */
#include "runtime/engine/windows/replay.h"

#include "runtime/base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define SCRATCH_FILE LR_DRAFT_PREFIX "scratch"

enum { PAGE_DIGESTS = 256 };

/* Positions in the scratch file count digests. */
typedef struct lr_replay_partition {
    uint64_t start;
    uint64_t count;
    uint64_t next; /* from the start */
    lr_hash_key page[PAGE_DIGESTS];
} partition;

static partition *partition_of(const lr_replay *self, lr_hash_key digest)
{
    return &self->partitions[(digest.first >> 1) % self->partition_count];
}

/* Reads or writes the page that `next` is in. */
static lr_status move_page(const lr_replay *self, partition *part, bool writes, lr_fault *fault)
{
    if (self->is_stopping && *self->is_stopping)
        return LR_CANCELLED;
    const uint64_t first = part->next - part->next % PAGE_DIGESTS;
    const uint64_t count = part->count - first < PAGE_DIGESTS ? part->count - first : PAGE_DIGESTS;
    const uint64_t offset = (part->start + first) * sizeof *part->page;
    const size_t size = count * sizeof *part->page;
    const bool is_moved = writes ? lr_write_at(self->scratch, offset, part->page, size)
                                 : lr_read_at(self->scratch, offset, part->page, size);
    return is_moved ? LR_OK : lr_folder_fail(self->reader.folder, "use", SCRATCH_FILE, fault);
}

static lr_status peek(const lr_replay *self, partition *part, lr_hash_key *out, lr_fault *fault)
{
    if (part->next % PAGE_DIGESTS == 0)
        LR_TRY(move_page(self, part, false, fault));
    *out = part->page[part->next % PAGE_DIGESTS];
    return LR_OK;
}

/* Goes back to the start of the region after its last digest. */
static lr_status put(const lr_replay *self, partition *part, lr_hash_key digest, lr_fault *fault)
{
    part->page[part->next % PAGE_DIGESTS] = digest;
    if ((part->next + 1) % PAGE_DIGESTS == 0 || part->next + 1 == part->count)
        LR_TRY(move_page(self, part, true, fault));
    part->next = part->next + 1 < part->count ? part->next + 1 : 0;
    return LR_OK;
}

static lr_status scan_log(lr_replay *self, bool writes, lr_fault *fault)
{
    lr_log_entry entry;
    lr_status status = LR_OK;
    while ((status = lr_log_read(&self->reader, &entry, fault)) == LR_OK) {
        if (self->is_stopping && *self->is_stopping)
            return LR_CANCELLED;
        if (entry.identity.length == 0)
            continue;
        const lr_hash_key digest = lr_digest_of(entry.identity);
        if (writes)
            LR_TRY(put(self, partition_of(self, digest), digest, fault));
        else
            partition_of(self, digest)->count++;
    }
    lr_log_rewind(&self->reader);
    return status == LR_END ? LR_OK : status;
}

static lr_status erase_repeats(lr_replay *self, partition *part, lr_fault *fault)
{
    for (uint64_t i = 0; i < part->count; i++) {
        lr_hash_key digest;
        LR_TRY(peek(self, part, &digest, fault));
        const lr_status added = lr_digest_set_add(&self->seen, digest);
        if (added == LR_NOMEM)
            return added;
        LR_TRY(put(self, part, added == LR_DROP ? (lr_hash_key){ 0 } : digest, fault));
    }
    lr_digest_set_release(&self->seen);
    return LR_OK;
}

lr_status lr_replay_open(lr_replay *replay, const lr_log *log, const lr_folder *folder,
                         lr_fault *fault)
{
    LR_TRY(lr_log_reader_open(&replay->reader, log, folder, fault));
    if (log->entry_count <= replay->max_identities)
        return LR_OK;
    replay->partition_count = log->entry_count / replay->max_identities + 1;
    if (!(replay->partitions = calloc(replay->partition_count, sizeof *replay->partitions)))
        return LR_NOMEM;
    replay->scratch = lr_folder_file(folder, SCRATCH_FILE, O_RDWR | O_CREAT | O_TRUNC);
    if (replay->scratch < 0 || unlinkat(folder->descriptor, SCRATCH_FILE, 0) != 0)
        return lr_folder_fail(folder, "use", SCRATCH_FILE, fault);
    LR_TRY(scan_log(replay, false, fault));
    for (size_t i = 1; i < replay->partition_count; i++)
        replay->partitions[i].start =
            replay->partitions[i - 1].start + replay->partitions[i - 1].count;
    LR_TRY(scan_log(replay, true, fault));
    for (size_t i = 0; i < replay->partition_count; i++)
        LR_TRY(erase_repeats(replay, &replay->partitions[i], fault));
    return LR_OK;
}

lr_status lr_replay_next(lr_replay *replay, lr_log_entry *out, lr_fault *fault)
{
    LR_TRY(lr_log_read(&replay->reader, out, fault));
    if (out->identity.length == 0)
        return LR_OK;
    lr_hash_key digest = lr_digest_of(out->identity);
    if (!replay->partitions)
        return lr_digest_set_add(&replay->seen, digest);
    partition *part = partition_of(replay, digest);
    LR_TRY(peek(replay, part, &digest, fault));
    part->next++;
    return digest.first == 0 ? LR_DROP : LR_OK;
}

void lr_replay_close(lr_replay *replay)
{
    if (replay->partitions && replay->scratch >= 0)
        close(replay->scratch);
    free(replay->partitions);
    replay->partitions = NULL;
    lr_digest_set_release(&replay->seen);
    lr_log_reader_close(&replay->reader);
}
