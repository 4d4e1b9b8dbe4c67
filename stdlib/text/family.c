#include "stdlib/registry.h"

const lr_family lr_text_family = { .title = "Text" };
