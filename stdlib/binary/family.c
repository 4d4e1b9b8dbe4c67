#include "stdlib/registry.h"

const lr_family lr_binary_family = { .title = "Avro and Protocol Buffers" };
