/* The frame of a `.lbc` file: a header, then tagged sections. See docs/program-files.md. */
#include "runtime/vm/file/steps.h"
#include "runtime/vm/file/wire.h"

#include <ctype.h>
#include <inttypes.h>
#include <zlib.h>

/* No text starts with its first byte, and a transfer that changes line ends changes the rest. */
#define MAGIC LR_TEXT("\x89LBC\r\n\x1A\n")

enum { FORMAT_VERSION = 1, VERSION_AT = 8, CHECKSUM_AT = 12, HEADER_SIZE = 16, TAG_SIZE = 4 };

static lr_status write_code(const lr_program *program, lr_buffer *out)
{
    return lr_code_write(program->cx, &program->code, out);
}

static lr_status read_code(lr_program *program, lr_text bytes)
{
    return lr_code_read(program->cx, bytes, &program->code);
}

static lr_status write_schema(const lr_program *program, lr_buffer *out)
{
    lr_wire_put_text(out, program->schema);
    return LR_OK;
}

static lr_status read_schema(lr_program *program, lr_text bytes)
{
    lr_wire wire = { program->cx, bytes };
    program->schema = lr_wire_take_text(&wire);
    return lr_wire_finish(&wire, "schema");
}

/* In the order of the file. Each of these must be there. */
static const struct section {
    char tag[TAG_SIZE + 1];
    lr_status (*write)(const lr_program *program, lr_buffer *out);
    lr_status (*read)(lr_program *program, lr_text bytes);
} sections[] = {
    { "STEP", lr_steps_write, lr_steps_read },
    { "CODE", write_code, read_code },
    { "LINE", lr_line_table_write, lr_line_table_read },
    { "SCHM", write_schema, read_schema },
};

/* Goes by the first byte alone, so that a damaged file is still reported as one. */
bool lr_is_program_file(lr_text bytes)
{
    return bytes.length > 0 && bytes.data[0] == MAGIC.data[0];
}

static uint32_t checksum_of(lr_text file)
{
    return (uint32_t)crc32_z(0, (const Bytef *)file.data + HEADER_SIZE, file.length - HEADER_SIZE);
}

static void patch(lr_buffer *out, size_t at, uint32_t number)
{
    memcpy(out->data + at, &number, sizeof number);
}

lr_status lr_program_write(const lr_program *program, lr_buffer *out)
{
    const size_t start = out->length;
    lr_buffer_text(out, MAGIC);
    lr_wire_put32(out, FORMAT_VERSION);
    lr_wire_put32(out, 0);
    for (size_t i = 0; i < LR_COUNT(sections); i++) {
        lr_buffer_string(out, sections[i].tag);
        const size_t length_at = out->length;
        lr_wire_put32(out, 0);
        LR_TRY(sections[i].write(program, out));
        LR_TRY(lr_buffer_status(out));
        patch(out, length_at, (uint32_t)(out->length - length_at - sizeof(uint32_t)));
    }
    patch(out, start + CHECKSUM_AT,
          checksum_of(lr_text_slice(lr_buffer_view(out), start, out->length)));
    return LR_OK;
}

static lr_status check_header(lr_text file, lr_fault *fault)
{
    if (file.length < HEADER_SIZE || !lr_text_starts_with(file, MAGIC))
        return lr_fail(fault, LR_INVALID, "this is neither a recipe nor a whole program file");
    const uint32_t version = lr_load32(file.data + VERSION_AT);
    if (version != FORMAT_VERSION)
        return lr_fail(fault, LR_INVALID,
                       "the program file has format %" PRIu32 " and this lariat reads %d; "
                       "compile the recipe again",
                       version, FORMAT_VERSION);
    if (lr_load32(file.data + CHECKSUM_AT) != checksum_of(file))
        return lr_fail(fault, LR_INVALID,
                       "the program file is cut short or damaged: its checksum is wrong");
    return LR_OK;
}

static lr_status read_sections(lr_program *program, lr_text body)
{
    lr_wire wire = { program->cx, body };
    size_t next = 0;
    while (wire.rest.length > 0) {
        const char *tag = wire.rest.data;
        lr_wire_take32(&wire);
        const lr_text bytes = lr_wire_take_bytes(&wire);
        if (wire.status != LR_OK || islower((uint8_t)tag[0]))
            continue;
        if (next == LR_COUNT(sections) || memcmp(tag, sections[next].tag, TAG_SIZE) != 0)
            return lr_fail(&program->cx->fault, LR_INVALID,
                           "the program file is damaged, or needs a later version of lariat");
        LR_TRY(sections[next++].read(program, bytes));
    }
    lr_wire_require(&wire, next == LR_COUNT(sections));
    return lr_wire_finish(&wire, "list of sections");
}

lr_status lr_program_read(lr_text bytes, const lr_limits *limits, lr_program **out, lr_fault *fault)
{
    *out = NULL;
    LR_TRY(check_header(bytes, fault));
    lr_program *program = lr_program_new(limits);
    if (!program)
        return LR_NOMEM;
    const lr_status status =
        read_sections(program, lr_text_slice(bytes, HEADER_SIZE, bytes.length));
    if (status == LR_OK) {
        *out = program;
        return LR_OK;
    }
    *fault = program->cx->fault;
    lr_program_free(program);
    return status;
}
