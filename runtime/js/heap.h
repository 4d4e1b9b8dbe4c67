/* The memory of one QuickJS runtime. It knows when its limit refused an allocation, and is freed
 * whole: JS_FreeRuntime aborts if a call that ran out of memory left an object behind. */
#pragma once

#include <quickjs.h>
#include <stdbool.h>
#include <sys/queue.h>

enum { LR_JS_SIZE_CLASSES = 64 };

/* Only `max_bytes` needs setting; the rest starts as zero. It must not move while in use. */
typedef struct lr_js_heap {
    size_t max_bytes;
    bool is_over_limit;
    LIST_HEAD(, lr_js_block) blocks;
    void *free_pieces[LR_JS_SIZE_CLASSES]; /* each starts with a pointer to the next */
    char *unused;                          /* the rest of the newest slab */
    size_t unused_bytes;
    size_t slab_count;
} lr_js_heap;

/* A runtime that lasts until the heap is released, or NULL. */
JSRuntime *lr_js_heap_runtime(lr_js_heap *heap);
void lr_js_heap_release(lr_js_heap *heap);
