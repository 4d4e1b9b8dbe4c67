#include "tests/fuzz/target.h"

#include "runtime/json/spread.h"
#include "runtime/simd/kernels.h"
#include "runtime/text/utf8.h"

#include <stdio.h>
#include <stdlib.h>

#define AS_ADDRESS(name) &fuzz_##name,
const fuzz_target *const fuzz_targets[] = { FUZZ_TARGETS(AS_ADDRESS) NULL };

const lr_limits fuzz_limits = {
    .record_bytes = 16 << 10,
    .blob_bytes = 64 << 10,
    .record_memory = 4 << 20,
    .depth = 32,
    .columns = 200,
    .rows = 50,
    .steps = 2000,
    .recipe_bytes = 64 << 10,
};

void fuzz_run(const fuzz_target *target, lr_text input)
{
    lr_context *cx = lr_context_new(&fuzz_limits);
    require(cx, "out of memory");
    cx->arena.limit = 0;
    target->run(cx, input);
    lr_context_free(cx);
}

void fuzz_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    abort();
}

void require_same(const char *what, lr_text got, lr_text wanted)
{
    require(lr_text_equal(got, wanted), "%s gave\n%.*s\ninstead of\n%.*s", what, (int)got.length,
            got.data, (int)wanted.length, wanted.data);
}

lr_text fuzz_take(lr_context *cx, lr_text *rest, lr_text divider)
{
    const size_t found = lr_text_find(*rest, divider, 0);
    const size_t length = found == LR_NO_POSITION ? rest->length : found;
    char *part = lr_arena_alloc(&cx->arena, length);
    require(part, "out of memory");
    memcpy(part, rest->data, length);
    *rest = lr_text_slice(*rest, found == LR_NO_POSITION ? length : length + divider.length,
                          rest->length);
    return (lr_text){ part, length };
}

lr_text fuzz_join(lr_context *cx, lr_text first, lr_text second)
{
    lr_buffer joined = lr_scratch(cx);
    lr_buffer_text(&joined, first);
    lr_buffer_string(&joined, FUZZ_DIVIDER);
    lr_buffer_text(&joined, second);
    return lr_buffer_view(&joined);
}

void fuzz_seed_strings(lr_context *cx, fuzz_example example, lr_text prefix, fuzz_consumer *consume)
{
    while (example.records.length > 0) {
        lr_row row;
        if (lr_json_read_row(cx, fuzz_take(cx, &example.records, LR_TEXT("\n")), &row) != LR_OK)
            continue;
        for (uint32_t slot = 0; slot < lr_row_width(&row); slot++) {
            lr_value value;
            if (lr_row_read(cx, &row, slot, &value) != LR_OK || value.type != LR_STRING)
                continue;
            lr_buffer input = lr_scratch(cx);
            lr_buffer_text(&input, prefix);
            lr_buffer_text(&input, lr_chars(value));
            consume(lr_buffer_view(&input));
        }
    }
}

void require_kernels_agree(lr_context *cx, lr_text input, fuzz_describer *describe)
{
    static const char *const faster[] = { "avx2", "avx512" };
    lr_buffer wanted = lr_scratch(cx);
    cx->kernels = lr_kernels_named("portable");
    describe(cx, input, &wanted);
    for (size_t i = 0; i < LR_COUNT(faster); i++) {
        if (!lr_kernels_named(faster[i]))
            continue;
        lr_buffer got = lr_scratch(cx);
        cx->kernels = lr_kernels_named(faster[i]);
        cx->steps_left = cx->limits.steps;
        describe(cx, input, &got);
        require_same(faster[i], lr_buffer_view(&got), lr_buffer_view(&wanted));
    }
}
