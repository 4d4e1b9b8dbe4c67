#include "stdlib/registry.h"

extern const lr_directive lr_letter_directives[], lr_pattern_directives[], lr_cutting_directives[],
    lr_address_directives[], lr_encoding_directives[], lr_hashing_directives[],
    lr_masking_directives[], lr_stemming_directives[], lr_similarity_directives[];

static const lr_directive *const directives[] = {
    lr_letter_directives,     lr_pattern_directives,
    lr_cutting_directives,    lr_address_directives,
    lr_encoding_directives,   lr_hashing_directives,
    lr_masking_directives,    lr_stemming_directives,
    lr_similarity_directives, NULL,
};

const lr_family lr_text_family = { .title = "Text", .directives = directives };
