#include "stdlib/registry.h"

extern const lr_directive lr_avro_directives[];
extern const lr_directive lr_protobuf_directives[];

static const lr_directive *const directives[] = { lr_avro_directives, lr_protobuf_directives,
                                                  NULL };

const lr_family lr_binary_family = { .title = "Avro and Protocol Buffers",
                                     .directives = directives };
