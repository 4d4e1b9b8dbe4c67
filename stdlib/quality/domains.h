/* Domain names, in ASCII or in any script. The top-level ones come from the Public Suffix List. */
#pragma once

#include "runtime/data/context.h"

typedef enum lr_tld_kind {
    LR_TLD_GENERIC = 1 << 0,
    LR_TLD_COUNTRY = 1 << 1,
    LR_TLD_INFRASTRUCTURE = 1 << 2,
    LR_TLD_ANY = LR_TLD_GENERIC | LR_TLD_COUNTRY | LR_TLD_INFRASTRUCTURE,
} lr_tld_kind;

/* Whether it is of one of the kinds. One leading dot is ignored. */
lr_status lr_is_top_domain(lr_context *cx, lr_text name, uint32_t kinds, bool *holds);

/* Two or more labels under a known top-level domain, and perhaps a final dot. */
lr_status lr_is_domain_name(lr_context *cx, lr_text name, bool *holds);
