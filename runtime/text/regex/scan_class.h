/* A class of characters in a form that a scan can pass many of at once. */
#pragma once

#include "runtime/simd/kernels.h"

enum { LR_MAX_WIDE_RANGES = 4 };

typedef struct lr_code_point_range {
    uint32_t first;
    uint32_t last;
} lr_code_point_range;

typedef struct lr_scan_class {
    lr_byte_set ascii;
    /* Past ASCII it has the characters in these ranges or, if it is negated, all others. */
    lr_code_point_range ranges[LR_MAX_WIDE_RANGES];
    uint32_t range_count;
    bool is_negated;
} lr_scan_class;

/* Reads one pair of brackets as the translator writes them. False for anything else, and for a
 * class with a Unicode property or many ranges past ASCII. */
bool lr_scan_class_read(lr_text translated, lr_scan_class *out);

bool lr_scan_class_has(const lr_scan_class *members, uint32_t code_point);

static inline bool lr_scan_class_has_all_non_ascii(const lr_scan_class *members)
{
    return members->is_negated && members->range_count == 0;
}

static inline bool lr_scan_class_is_ascii(const lr_scan_class *members)
{
    return !members->is_negated && members->range_count == 0;
}
