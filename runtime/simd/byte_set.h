/* A set of ASCII bytes, in the two forms that shuffles can look up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct lr_byte_set {
    uint8_t members[128]; /* each byte of the set at its own place, and no other byte */
    uint8_t rows[16];     /* the low four bits choose a row, and the high ones a bit in it */
} lr_byte_set;

/* Says whether a byte is in a set that started as zero. Every ASCII byte must be placed once. */
static inline void lr_byte_set_place(lr_byte_set *set, uint8_t byte, bool is_member)
{
    set->members[byte] = byte ^ !is_member;
    set->rows[byte % 16] |= (uint8_t)(is_member << byte / 16);
}

static inline bool lr_byte_set_has(const lr_byte_set *set, uint8_t byte)
{
    return set->members[byte % sizeof set->members] == byte;
}
