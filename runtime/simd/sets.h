/* What an instruction set supplies. Its file defines these, then includes all_kernels.h. A mask has
 * a bit for each byte of a block, the first byte lowest.
 *
 *   KERNEL, STEP                 attributes of an entry point, and of a function inlined into one
 *   block                        64 bytes
 *   load(p), load_part(p, n)     the second fills up with spaces
 *   store(p, block)
 *   store_kept(p, block, mask)   only the bytes in the mask; gives their end
 *   equal(block, byte), below(block, byte), among(block, set)     each gives a mask
 *   AMONG_TAKES_ANY_SET          defined unless `among` is only quick for a constant set
 *   same_start(p, q)             how many of the first 32 bytes agree
 *   running_parity(mask)         each bit is the exclusive or of those up to it
 *   store_offsets(p, base, mask) base plus the position of each bit; gives their end */
#pragma once

#include "runtime/simd/kernels.h"

enum { BLOCK_BYTES = 64 };

/* BYTE_SET declares a constant lr_byte_set of the bytes for which the macro HAS is true. */
#define BYTE_SET_MEMBER(HAS, byte) (HAS(byte) ? (byte) : (byte) ^ 1)
#define BYTE_SET_ROW(HAS, low)                                                                     \
    (HAS(0x00 + (low)) | HAS(0x10 + (low)) << 1 | HAS(0x20 + (low)) << 2 |                         \
     HAS(0x30 + (low)) << 3 | HAS(0x40 + (low)) << 4 | HAS(0x50 + (low)) << 5 |                    \
     HAS(0x60 + (low)) << 6 | HAS(0x70 + (low)) << 7)
#define EACH_OF_4(F, HAS, n) F(HAS, n), F(HAS, (n) + 1), F(HAS, (n) + 2), F(HAS, (n) + 3)
#define EACH_OF_16(F, HAS, n)                                                                      \
    EACH_OF_4(F, HAS, n), EACH_OF_4(F, HAS, (n) + 4), EACH_OF_4(F, HAS, (n) + 8),                  \
        EACH_OF_4(F, HAS, (n) + 12)
#define EACH_OF_64(F, HAS, n)                                                                      \
    EACH_OF_16(F, HAS, n), EACH_OF_16(F, HAS, (n) + 16), EACH_OF_16(F, HAS, (n) + 32),             \
        EACH_OF_16(F, HAS, (n) + 48)
#define BYTE_SET(name, HAS)                                                                        \
    static const lr_byte_set name = { { EACH_OF_64(BYTE_SET_MEMBER, HAS, 0),                       \
                                        EACH_OF_64(BYTE_SET_MEMBER, HAS, 64) },                    \
                                      { EACH_OF_16(BYTE_SET_ROW, HAS, 0) } }

extern const lr_kernels lr_portable_kernels;
extern const lr_kernels lr_avx2_kernels;
extern const lr_kernels lr_avx512_kernels;
