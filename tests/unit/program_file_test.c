#include "stdlib/registry.h"
#include "tests/unit/recipes.h"

#include <zlib.h>

enum { VERSION_AT = 8, CHECKSUM_AT = 12, HEADER_SIZE = 16 };

/* Every kind of argument, and of instruction. */
static const char recipe[] =
    "parse-as-fixed-length :a 1,2 '_'\n"
    "drop :a,:b\n"
    "rename :a_1 :c\n"
    "copy :a_2 :d true\n"
    "set-type :d decimal 1 'UP' prop:{precision=4}\n"
    "quantize :e :f 0:1.5='low',2:3='high'\n"
    "set-column :g exp:{var n = 0; for (x : [1, 2.5]) { n = n + x } c.toUpperCase() + n}\n"
    "filter-row exp:{math:abs(e) > 3 && c =~ 'x.*'} true\n";
static const char records[] = "{\"a\":\"x12\",\"b\":1,\"e\":2.5}";
static const char rows[] =
    "{\"e\":2.5,\"c\":\"x\",\"a_2\":\"12\",\"d\":12.0,\"f\":\"high\",\"g\":\"X3.5\"}";

static lr_buffer file_of(const lr_program *program)
{
    lr_buffer bytes = lr_scratch(cx);
    expect_ok(lr_program_write(program, &bytes));
    return bytes;
}

static lr_buffer sound_file(void)
{
    lr_program *program = compiled(recipe);
    const lr_buffer bytes = file_of(program);
    lr_program_free(program);
    return bytes;
}

static void keep_message(void *user, int32_t step, int32_t argument, const char *message)
{
    (void)user, (void)step, (void)argument;
    lr_fault_set(&cx->fault, LR_FAULT_FAILED, "%s", message);
}

/* NULL if it is refused, with the reason in cx->fault. */
static lr_program *load(const lr_buffer *file)
{
    lr_limits limits = lr_default_limits;
    limits.steps = 10000;
    lr_program *program = NULL;
    lr_status status = lr_program_read(lr_buffer_view(file), &limits, &program, &cx->fault);
    if (status == LR_OK)
        status =
            lr_program_link(program, &lr_stdlib, checking_options.environment, keep_message, NULL);
    if (status == LR_OK)
        return program;
    expect(status == LR_INVALID, "status %d", status);
    lr_program_free(program);
    return NULL;
}

static void repair_checksum(lr_buffer *file)
{
    const uint32_t sum =
        (uint32_t)crc32_z(0, (Bytef *)file->data + HEADER_SIZE, file->length - HEADER_SIZE);
    memcpy(file->data + CHECKSUM_AT, &sum, sizeof sum);
}

static void expect_refused(const lr_buffer *file, const char *reason)
{
    expect(!load(file) && strstr(cx->fault.message, reason), "no `%s` in: %s", reason,
           cx->fault.message);
}

START_TEST(a_program_survives_the_round_trip)
{
    const lr_buffer file = sound_file();
    lr_program *program = load(&file);
    ck_assert_msg(program, "%s", cx->fault.message);
    const char *fault = NULL;
    ck_assert_str_eq(output_of(program, records, &fault), rows);
    const lr_buffer again = file_of(program);
    ck_assert(lr_text_equal(lr_buffer_view(&again), lr_buffer_view(&file)));
    lr_program_free(program);
}
END_TEST

START_TEST(every_truncation_is_refused)
{
    lr_buffer file = sound_file();
    while (--file.length > 0) {
        expect(!load(&file), "%zu bytes passed", file.length);
        if (file.length >= HEADER_SIZE)
            repair_checksum(&file);
        expect(!load(&file), "%zu bytes passed once repaired", file.length);
    }
}
END_TEST

START_TEST(what_a_later_version_wrote_is_skipped_or_refused_by_name)
{
    lr_buffer file = sound_file();
    const size_t tag_at = file.length;
    lr_buffer_text(&file, LR_TEXT("note\2\0\0\0hi"));
    expect_refused(&file, "checksum");
    repair_checksum(&file);
    lr_program *program = load(&file);
    ck_assert_ptr_nonnull(program);
    lr_program_free(program);

    memcpy(memmem(file.data, file.length, "drop", strlen("drop")), "plop", strlen("plop"));
    repair_checksum(&file);
    expect_refused(&file, "no directive `plop`");
    file.data[tag_at] = 'N';
    repair_checksum(&file);
    expect_refused(&file, "later version");
    file.data[VERSION_AT]++;
    expect_refused(&file, "format 2");
}
END_TEST

START_TEST(an_altered_file_is_refused_or_runs_safely)
{
    enum { ROUNDS = 10000, SMALL = 12 };
    uint64_t seed = 2;
    uint32_t ran = 0;
    const lr_buffer sound = sound_file();
    lr_buffer file = lr_scratch(cx);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        lr_buffer_clear(&file);
        lr_buffer_text(&file, lr_buffer_view(&sound));
        for (uint32_t edits = 1 + round % 3; edits > 0; edits--)
            file.data[HEADER_SIZE + random_below(&seed, (uint32_t)file.length - HEADER_SIZE)] =
                (char)random_below(&seed, round % 2 ? SMALL : UINT8_MAX + 1);
        repair_checksum(&file);
        lr_program *program = load(&file);
        const char *fault = NULL;
        ran += program && output_of(program, records, &fault);
        lr_program_free(program);
    }
    ck_assert(ran > ROUNDS / 20 && ran < ROUNDS / 2);
}
END_TEST

SUITE(program_file, a_program_survives_the_round_trip, every_truncation_is_refused,
      what_a_later_version_wrote_is_skipped_or_refused_by_name,
      an_altered_file_is_refused_or_runs_safely)
