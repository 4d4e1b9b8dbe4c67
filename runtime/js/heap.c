/* A script makes and frees hundreds of small values for each record. Those are pieces of slabs, and
 * a freed piece waits in a list for the next value of its size. A slab is never given back before
 * the end, so there are only a few. Anything else is a block from malloc.
 *
 * Only malloc needs a critical section. A call that is abandoned while it changes a list of pieces
 * is the heap's last. */
#include "runtime/js/heap.h"

#include "runtime/js/watchdog.h"

#include <stdalign.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { GRAIN = alignof(max_align_t), SLAB_BYTES = 64 << 10, MAX_SLABS = 32 };

/* Comes just before the bytes of a piece or a block. */
typedef struct header {
    uint64_t size : 63;
    uint64_t is_piece : 1;
} header;

typedef struct lr_js_block {
    LIST_ENTRY(lr_js_block) link;
    alignas(max_align_t) char padding[GRAIN - sizeof(header)];
    header header;
    char bytes[];
} block;

static header *header_of(const void *bytes)
{
    return (header *)bytes - 1;
}

static block *block_of(const void *bytes)
{
    return (block *)((char *)bytes - offsetof(block, bytes));
}

static size_t usable_size(const void *bytes)
{
    return bytes ? header_of(bytes)->size : 0;
}

/* What counts towards the limit. QuickJS goes by the same sum to decide when to collect cycles. */
static size_t cost_of(const void *bytes)
{
    const header *own = header_of(bytes);
    return own->size + (own->is_piece ? sizeof(header) : sizeof(block));
}

/* ---- Blocks ---- */

/* `old` may be NULL, and stays as it was if this gives NULL. */
static void *resize_block(lr_js_heap *heap, block *old, size_t size)
{
    lr_js_enter_critical();
    if (old)
        LIST_REMOVE(old, link);
    block *resized = realloc(old, sizeof *resized + size);
    if (resized)
        resized->header = (header){ size };
    block *kept = resized ? resized : old;
    if (kept)
        LIST_INSERT_HEAD(&heap->blocks, kept, link);
    lr_js_leave_critical();
    return resized ? resized->bytes : NULL;
}

static void free_block(block *freed)
{
    lr_js_enter_critical();
    LIST_REMOVE(freed, link);
    free(freed);
    lr_js_leave_critical();
}

/* ---- Pieces ---- */

/* A piece of class N takes N + 1 grains, with its header. */
static size_t class_of(size_t size)
{
    return (size + sizeof(header) - 1) / GRAIN;
}

/* NULL if there is no room in the slabs. */
static void *cut_piece(lr_js_heap *heap, size_t size_class)
{
    const size_t length = (size_class + 1) * GRAIN;
    if (heap->unused_bytes < length) {
        char *slab = heap->slab_count < MAX_SLABS ? resize_block(heap, NULL, SLAB_BYTES) : NULL;
        if (!slab)
            return NULL;
        heap->slab_count++;
        heap->unused = slab + GRAIN;
        heap->unused_bytes = SLAB_BYTES - GRAIN;
    }
    char *piece = heap->unused;
    heap->unused += length;
    heap->unused_bytes -= length;
    *header_of(piece) = (header){ length - sizeof(header), true };
    return piece;
}

static void *take_piece(lr_js_heap *heap, size_t size_class)
{
    void **piece = (void **)heap->free_pieces[size_class];
    if (!piece)
        return cut_piece(heap, size_class);
    heap->free_pieces[size_class] = *piece;
    return (void *)piece;
}

/* ---- What QuickJS calls ---- */

/* `kept` is the sum without any allocation that the new one replaces. */
static bool fits(lr_js_heap *heap, size_t kept, size_t size)
{
    const bool is_within = size <= heap->max_bytes && kept <= heap->max_bytes - size;
    heap->is_over_limit |= !is_within;
    return is_within && size < SIZE_MAX / 2;
}

static void *allocate(JSMallocState *state, size_t size)
{
    lr_js_heap *heap = state->opaque;
    if (!fits(heap, state->malloc_size, size))
        return NULL;
    void *bytes = class_of(size) < LR_JS_SIZE_CLASSES ? take_piece(heap, class_of(size)) : NULL;
    if (bytes || (bytes = resize_block(heap, NULL, size)))
        state->malloc_size += cost_of(bytes);
    return bytes;
}

static void release(JSMallocState *state, void *bytes)
{
    if (!bytes)
        return;
    lr_js_heap *heap = state->opaque;
    state->malloc_size -= cost_of(bytes);
    if (!header_of(bytes)->is_piece) {
        free_block(block_of(bytes));
        return;
    }
    void **list = &heap->free_pieces[class_of(usable_size(bytes))];
    *(void **)bytes = *list;
    *list = bytes;
}

static void *resize(JSMallocState *state, void *bytes, size_t size)
{
    if (!bytes)
        return allocate(state, size);
    if (size == 0) {
        release(state, bytes);
        return NULL;
    }
    const size_t old_size = usable_size(bytes);
    if (header_of(bytes)->is_piece) {
        if (size <= old_size)
            return bytes;
        void *larger = allocate(state, size);
        if (larger) {
            memcpy(larger, bytes, old_size);
            release(state, bytes);
        }
        return larger;
    }
    const size_t kept = state->malloc_size - cost_of(bytes);
    void *resized =
        fits(state->opaque, kept, size) ? resize_block(state->opaque, block_of(bytes), size) : NULL;
    if (resized)
        state->malloc_size = kept + cost_of(resized);
    return resized;
}

JSRuntime *lr_js_heap_runtime(lr_js_heap *heap)
{
    static const JSMallocFunctions functions = { allocate, release, resize, usable_size };
    return JS_NewRuntime2(&functions, heap);
}

void lr_js_heap_release(lr_js_heap *heap)
{
    for (block *next = LIST_FIRST(&heap->blocks); next;) {
        block *freed = next;
        next = LIST_NEXT(freed, link);
        free(freed);
    }
    *heap = (lr_js_heap){ .max_bytes = heap->max_bytes };
}
