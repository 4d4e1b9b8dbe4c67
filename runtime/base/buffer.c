#include "runtime/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <unicode/utf8.h>

enum { FIRST_CAPACITY = 64, SMALL_BYTES = 256 };

static LR_NEVER_INLINE char *move_to_larger(lr_buffer *buffer, size_t size)
{
    const size_t needed = size < SIZE_MAX / 2 ? buffer->length + size + 1 : SIZE_MAX / 2;
    const size_t doubled = buffer->capacity > 0 ? 2 * buffer->capacity : FIRST_CAPACITY;
    const size_t capacity = needed > doubled ? needed : doubled;
    char *data = NULL;
    const bool is_allowed = buffer->max_mebibytes == 0 || needed >> 20 < buffer->max_mebibytes;
    if (!buffer->failed && is_allowed)
        data = buffer->arena ? lr_arena_alloc(buffer->arena, capacity)
                             : realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    if (buffer->arena && buffer->length > 0)
        memcpy(data, buffer->data, buffer->length);
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->length;
}

char *lr_buffer_grow(lr_buffer *buffer, size_t size)
{
    /* Directives start a buffer in the record's arena for nearly every value that they make. */
    lr_arena *arena = buffer->arena;
    if (!arena || buffer->capacity > 0 || buffer->failed || size >= SMALL_BYTES ||
        arena->room <= SMALL_BYTES)
        return move_to_larger(buffer, size);
    buffer->capacity = size < FIRST_CAPACITY ? FIRST_CAPACITY : size + 1;
    return buffer->data = lr_arena_alloc(arena, buffer->capacity);
}

void lr_buffer_code_point(lr_buffer *buffer, uint32_t code_point)
{
    if (lr_buffer_reserve(buffer, U8_MAX_LENGTH))
        U8_APPEND_UNSAFE(buffer->data, buffer->length, code_point);
}

void lr_buffer_printf(lr_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *end = length < 0 ? NULL : lr_buffer_reserve(buffer, (size_t)length + 1);
    if (!end) {
        buffer->failed = true;
        return;
    }
    va_start(arguments, format);
    buffer->length += (size_t)vsnprintf(end, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void lr_buffer_release(lr_buffer *buffer)
{
    if (!buffer->arena)
        free(buffer->data);
    *buffer = (lr_buffer){ .arena = buffer->arena, .max_mebibytes = buffer->max_mebibytes };
}
