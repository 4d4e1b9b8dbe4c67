/* Options by name, in the order in which they were given. A name may come several times. */
#pragma once

#include <stdint.h>

typedef struct lr_setting {
    const char *name;
    const char *value;
} lr_setting;

typedef struct lr_settings {
    lr_setting *items;
    uint32_t count;
    uint32_t capacity;
} lr_settings;
