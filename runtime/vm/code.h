/* The bytecode of a program. Block 0 runs once for each record; the others are expressions. */
#ifndef LR_VM_CODE_H
#define LR_VM_CODE_H

#include "runtime/vm/opcodes.h"
#include "runtime/vm/registry.h"

typedef struct lr_block {
    lr_instruction *instructions;
    uint32_t count;
} lr_block;

typedef struct lr_code {
    lr_block *blocks;
    uint32_t block_count;
} lr_code;

#endif
