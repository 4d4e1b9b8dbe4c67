/* What an instruction set supplies. Its file defines these, then includes all_kernels.h. A mask has
 * a bit for each byte of a block, the first byte lowest.
 *
 *   KERNEL, STEP                 attributes of an entry point, and of a function inlined into one
 *   block                        64 bytes
 *   load(p), load_part(p, n)     the second fills up with spaces
 *   store(p, block)
 *   store_kept(p, block, mask)   only the bytes in the mask; gives their end
 *   equal(block, byte), below(block, byte), among(block, set)     each gives a mask
 *   running_parity(mask)         each bit is the exclusive or of those up to it
 *   store_offsets(p, base, mask) base plus the position of each bit; gives their end */
#ifndef LR_CORE_SIMD_SETS_H
#define LR_CORE_SIMD_SETS_H

#include "runtime/core/simd/kernels.h"

enum { BLOCK_BYTES = 64 };

/* A set of ASCII bytes, in the form that a byte shuffle can look up: the low four bits choose a
 * row, and the high ones a bit in it. */
typedef struct byte_set {
    uint8_t rows[16];
} byte_set;

#define BYTE_SET_ROW(HAS, low)                                                                     \
    (HAS(0x00 + (low)) | HAS(0x10 + (low)) << 1 | HAS(0x20 + (low)) << 2 |                         \
     HAS(0x30 + (low)) << 3 | HAS(0x40 + (low)) << 4 | HAS(0x50 + (low)) << 5 |                    \
     HAS(0x60 + (low)) << 6 | HAS(0x70 + (low)) << 7)
#define BYTE_SET_ROWS(HAS, low)                                                                    \
    BYTE_SET_ROW(HAS, low), BYTE_SET_ROW(HAS, (low) + 1), BYTE_SET_ROW(HAS, (low) + 2),            \
        BYTE_SET_ROW(HAS, (low) + 3)
#define BYTE_SET(name, HAS)                                                                        \
    static const byte_set name = { { BYTE_SET_ROWS(HAS, 0), BYTE_SET_ROWS(HAS, 4),                 \
                                     BYTE_SET_ROWS(HAS, 8), BYTE_SET_ROWS(HAS, 12) } }

/* Byte n of this is bit n: what the high four bits of an ASCII byte choose. */
#define BIT_OF_HIGH_HALF ((int64_t)0x8040201008040201U)

extern const lr_kernels lr_portable_kernels;
extern const lr_kernels lr_avx2_kernels;
extern const lr_kernels lr_avx512_kernels;

#endif
