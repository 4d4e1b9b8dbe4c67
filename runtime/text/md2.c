#include "runtime/text/md2.h"

enum { BLOCK = LR_MD2_BYTES, ROUNDS = 18 };

/* The RFC's permutation of the bytes, which it makes from the digits of pi. */
static const uint8_t permutation[UINT8_MAX + 1] = {
    41,  46,  67,  201, 162, 216, 124, 1,   61,  54,  84,  161, 236, 240, 6,   19,  98,  167, 5,
    243, 192, 199, 115, 140, 152, 147, 43,  217, 188, 76,  130, 202, 30,  155, 87,  60,  253, 212,
    224, 22,  103, 66,  111, 24,  138, 23,  229, 18,  190, 78,  196, 214, 218, 158, 222, 73,  160,
    251, 245, 142, 187, 47,  238, 122, 169, 104, 121, 145, 21,  178, 7,   63,  148, 194, 16,  137,
    11,  34,  95,  33,  128, 127, 93,  154, 90,  144, 50,  39,  53,  62,  204, 231, 191, 247, 151,
    3,   255, 25,  48,  179, 72,  165, 181, 209, 215, 94,  146, 42,  172, 86,  170, 198, 79,  184,
    56,  210, 150, 164, 125, 182, 118, 252, 107, 226, 156, 116, 4,   241, 69,  157, 112, 89,  100,
    113, 135, 32,  134, 91,  207, 101, 230, 45,  168, 2,   27,  96,  37,  173, 174, 176, 185, 246,
    28,  70,  97,  105, 52,  64,  126, 15,  85,  71,  163, 35,  221, 81,  175, 58,  195, 92,  249,
    206, 186, 197, 234, 38,  44,  83,  13,  110, 133, 40,  132, 9,   211, 223, 205, 244, 65,  129,
    77,  82,  106, 220, 55,  200, 108, 193, 171, 250, 36,  225, 123, 8,   12,  189, 177, 74,  120,
    136, 149, 139, 227, 99,  232, 109, 233, 203, 213, 254, 59,  0,   29,  57,  242, 239, 183, 14,
    102, 88,  208, 228, 166, 119, 114, 248, 235, 117, 75,  10,  49,  68,  80,  180, 143, 237, 31,
    26,  219, 153, 141, 51,  159, 17,  131, 20,
};

static void mix(uint8_t digest[BLOCK], const uint8_t block[BLOCK])
{
    uint8_t state[3 * BLOCK];
    for (size_t i = 0; i < BLOCK; i++) {
        state[i] = digest[i];
        state[BLOCK + i] = block[i];
        state[BLOCK + BLOCK + i] = digest[i] ^ block[i];
    }
    uint8_t last = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < sizeof state; i++)
            last = state[i] ^= permutation[last];
        last = (uint8_t)(last + round);
    }
    memcpy(digest, state, BLOCK);
}

void lr_md2(lr_text bytes, uint8_t out[LR_MD2_BYTES])
{
    const uint8_t padding = (uint8_t)(BLOCK - bytes.length % BLOCK);
    uint8_t checksum[BLOCK] = { 0 };
    memset(out, 0, BLOCK);
    for (size_t at = 0; at <= bytes.length; at += BLOCK) {
        uint8_t block[BLOCK];
        for (size_t i = 0; i < BLOCK; i++) {
            block[i] = at + i < bytes.length ? (uint8_t)bytes.data[at + i] : padding;
            checksum[i] ^= permutation[block[i] ^ checksum[(i + BLOCK - 1) % BLOCK]];
        }
        mix(out, block);
    }
    mix(out, checksum);
}
