/* A program file, whose checksum is put right, and then records for it. */
#include "tests/fuzz/running.h"

#include <zlib.h>

/* See docs/program-files.md. */
enum { CHECKSUM_AT = 12, HEADER_SIZE = 16 };

static void run(lr_context *cx, lr_text input)
{
    const lr_text file = fuzz_take(cx, &input, LR_TEXT(FUZZ_DIVIDER));
    if (file.length >= HEADER_SIZE) {
        const uint32_t sum =
            (uint32_t)crc32_z(0, (const Bytef *)file.data + HEADER_SIZE, file.length - HEADER_SIZE);
        memcpy((char *)file.data + CHECKSUM_AT, &sum, sizeof sum);
    }
    const lr_program *program = fuzz_load(cx, file);
    if (!program)
        return;
    (void)lr_program_appetite(program);
    (void)fuzz_outcome_of(cx, program, input);
    require(fuzz_load(cx, fuzz_file_of(cx, program)), "written again, the file does not load");
}

static void seed(lr_context *cx, fuzz_example example, fuzz_consumer *consume)
{
    const lr_program *program = fuzz_compile(cx, example.recipe, true);
    if (program)
        consume(fuzz_join(cx, fuzz_file_of(cx, program), example.records));
}

const fuzz_target fuzz_loader = { "loader", run, seed };
