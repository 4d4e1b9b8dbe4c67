/* What this process may use, going by its processor affinity and its control groups. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* At least 1. */
uint32_t lr_usable_processors(void);

/* In bytes; UINT64_MAX if no control group sets a limit. */
uint64_t lr_usable_memory(void);

/* The bytes that one part of a run, such as its batches or its source, may hold on to. */
size_t lr_memory_budget(void);
