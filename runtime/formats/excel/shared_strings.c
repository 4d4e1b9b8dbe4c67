/* Strings are kept in blocks, each of which is their text and then where each of them ends.
 *
 * The first block is large and stays in memory. It holds all the strings of most workbooks, and the
 * often repeated ones of the rest, since writers number strings as they first meet them. The other
 * blocks are small and go to a temporary file. Cells mostly ask for those in order, so each thread
 * keeps the last few that it read. A string that is too long for a small block has one to itself.
 */
#include "runtime/formats/excel/shared_strings.h"

#include "runtime/base/spill_buffer.h"
#include "runtime/formats/excel/part.h"
#include "runtime/simd/kernels.h"

enum { FIRST_BLOCK_BYTES = 32 << 20, BLOCK_BYTES = 2048, CACHED_BLOCKS = 64 };

/* This is not UTF-8, so it can stand for a string that was too long to keep. */
#define OVERSIZED LR_TEXT("\xFF")

typedef struct block {
    lr_buffer text;
    lr_buffer ends; /* of uint32_t */
} block;

typedef struct block_place {
    uint64_t offset;
    uint64_t first_string;
} block_place;

struct lr_shared_strings {
    uint64_t id; /* never used twice in a process, so that a thread's cache cannot mistake it */
    uint64_t count;
    block first;
    lr_spill_buffer file;
    lr_buffer places; /* a block_place for each block in the file, and one for the end */

    size_t first_block_size; /* These three are only used while the table is being read. */
    block last;
    lr_buffer decoded;
};

static size_t strings_in(const block *strings)
{
    return strings->ends.length / sizeof(uint32_t);
}

static lr_text string_in(const char *text, const char *ends, size_t number)
{
    const uint32_t start = number > 0 ? lr_load32(ends + (number - 1) * sizeof start) : 0;
    return (lr_text){ text + start, lr_load32(ends + number * sizeof start) - start };
}

/* ---- Reading the table ---- */

static void release_strings(void *object)
{
    lr_shared_strings *self = object;
    lr_buffer *const buffers[] = { &self->first.text, &self->first.ends, &self->last.text,
                                   &self->last.ends,  &self->places,     &self->decoded };
    for (size_t i = 0; i < LR_COUNT(buffers); i++)
        lr_buffer_release(buffers[i]);
    lr_spill_buffer_release(&self->file);
}

static bool has_room(const block *strings, lr_text text, size_t size)
{
    return strings->text.length + strings->ends.length + text.length + sizeof(uint32_t) <= size;
}

/* Writes the last block, which is empty the first time, and notes where the next will be. */
static lr_status end_block(lr_shared_strings *self, lr_fault *fault)
{
    LR_TRY(lr_spill_buffer_add(&self->file, lr_buffer_view(&self->last.text), fault));
    LR_TRY(lr_spill_buffer_add(&self->file, lr_buffer_view(&self->last.ends), fault));
    lr_buffer_clear(&self->last.text);
    lr_buffer_clear(&self->last.ends);
    const block_place next = { self->file.size, self->count };
    lr_buffer_append(&self->places, &next, sizeof next);
    return lr_buffer_status(&self->places);
}

static lr_status add_string(lr_shared_strings *self, lr_text text, lr_fault *fault)
{
    const bool has_spilled = self->places.length > 0;
    const bool is_first = !has_spilled && has_room(&self->first, text, self->first_block_size);
    if (!is_first && (!has_spilled || !has_room(&self->last, text, BLOCK_BYTES)))
        LR_TRY(end_block(self, fault));
    block *strings = is_first ? &self->first : &self->last;
    lr_buffer_text(&strings->text, text);
    const uint32_t end = (uint32_t)strings->text.length;
    lr_buffer_append(&strings->ends, &end, sizeof end);
    self->count++;
    return strings->text.failed ? LR_NOMEM : lr_buffer_status(&strings->ends);
}

static lr_status read_string(void *state, lr_part *part, const lr_tag *tag)
{
    lr_shared_strings *self = state;
    lr_context *cx = part->cx;
    if (!lr_tag_starts(tag, "si"))
        return LR_OK;
    lr_element string;
    LR_TRY(lr_part_take_element(part, tag, &string));
    if (string.is_oversized)
        return add_string(self, OVERSIZED, &cx->fault);
    if (!cx->kernels->is_utf8(string.content))
        return lr_reject(cx, "the workbook is damaged: one of its strings is not UTF-8");
    lr_buffer_clear(&self->decoded);
    LR_TRY(lr_take_rich_text(cx, &string.content, &self->decoded));
    lr_decode_cell_escapes(&self->decoded);
    return add_string(self, lr_buffer_view(&self->decoded), &cx->fault);
}

static lr_status read_table(lr_shared_strings *self, lr_package *package, const char *path)
{
    LR_TRY(lr_part_read(package, path, true, read_string, self));
    if (self->places.length > 0)
        LR_TRY(end_block(self, &package->cx->fault));
    lr_buffer_release(&self->last.text);
    lr_buffer_release(&self->decoded);
    return lr_spill_buffer_seal(&self->file, &package->cx->fault);
}

lr_status lr_shared_strings_read(lr_package *package, const char *path, lr_arena *arena,
                                 const lr_shared_strings **out)
{
    static atomic_uint_fast64_t last_id;
    lr_shared_strings *self = LR_NEW(arena, lr_shared_strings);
    LR_TRY(self ? lr_arena_defer(arena, release_strings, self) : LR_NOMEM);
    self->id = atomic_fetch_add(&last_id, 1) + 1;
    /* Rows that are held borrow their strings, which must then be in the record's own memory. */
    self->first_block_size = package->is_streamed ? FIRST_BLOCK_BYTES : UINT32_MAX;
    self->first.text.arena = self->first.ends.arena = package->is_streamed ? NULL : arena;
    *out = self;
    const lr_status status = path ? read_table(self, package, path) : LR_OK;
    return status == LR_IO ? LR_REJECT : status;
}

/* ---- Looking a string up ---- */

typedef struct cached_block {
    uint64_t table;
    uint64_t offset;
    char bytes[BLOCK_BYTES];
} cached_block;

/* The place after it gives its end. */
static const block_place *find_block(const lr_shared_strings *self, uint64_t number)
{
    const block_place *low = (const block_place *)self->places.data;
    for (size_t count = self->places.length / sizeof *low - 1; count > 1; count -= count / 2)
        low += low[count / 2].first_string <= number ? count / 2 : 0;
    return low;
}

static lr_status load_block(const lr_shared_strings *self, lr_context *cx, const block_place *place,
                            size_t size, const char **out)
{
    static const lr_local_kind cache_kind = { CACHED_BLOCKS * sizeof(cached_block) };
    if (size > BLOCK_BYTES) {
        char *bytes = lr_arena_alloc(&cx->arena, size);
        *out = bytes;
        return bytes ? lr_spill_buffer_read(&self->file, place->offset, bytes, size, &cx->fault)
                     : LR_NOMEM;
    }
    cached_block *cached = lr_context_local(cx, &cache_kind);
    if (!cached)
        return LR_NOMEM;
    cached += (place - (const block_place *)self->places.data) % CACHED_BLOCKS;
    *out = cached->bytes;
    if (cached->table == self->id && cached->offset == place->offset)
        return LR_OK;
    cached->table = 0;
    LR_TRY(lr_spill_buffer_read(&self->file, place->offset, cached->bytes, size, &cx->fault));
    cached->table = self->id;
    cached->offset = place->offset;
    return LR_OK;
}

static lr_status read_spilled(const lr_shared_strings *self, lr_context *cx, uint64_t number,
                              lr_text *out)
{
    const block_place *place = find_block(self, number);
    const size_t size = place[1].offset - place->offset;
    const size_t ends_size = (place[1].first_string - place->first_string) * sizeof(uint32_t);
    const char *bytes = NULL;
    const lr_status status = load_block(self, cx, place, size, &bytes);
    LR_TRY(status == LR_IO ? LR_REJECT : status);
    *out = string_in(bytes, bytes + size - ends_size, number - place->first_string);
    if (size <= BLOCK_BYTES)
        out->data = lr_arena_copy(&cx->arena, *out);
    return out->data ? LR_OK : LR_NOMEM;
}

lr_status lr_shared_string(const lr_shared_strings *strings, lr_context *cx, uint64_t number,
                           lr_text *out)
{
    if (number < strings_in(&strings->first))
        *out =
            string_in(lr_buffer_view(&strings->first.text).data, strings->first.ends.data, number);
    else if (number < strings->count)
        LR_TRY(read_spilled(strings, cx, number, out));
    else
        return LR_NOT_FOUND;
    return lr_text_equal(*out, OVERSIZED) ? lr_reject_limit(cx, record_bytes) : LR_OK;
}
