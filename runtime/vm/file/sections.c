#include "runtime/vm/file/sections.h"

#include "runtime/vm/file/wire.h"
#include "runtime/vm/program.h"

#include <ctype.h>
#include <inttypes.h>
#include <zlib.h>

/* No text starts with its first byte, and a transfer that changes line ends changes the rest. */
#define MAGIC LR_TEXT("\x89LBC\r\n\x1A\n")

enum { FORMAT_VERSION = 1, VERSION_AT = 8, CHECKSUM_AT = 12, HEADER_SIZE = 16 };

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

lr_status lr_sections_write(const lr_section *sections, size_t count, const void *subject,
                            lr_buffer *out)
{
    const size_t start = out->length;
    lr_buffer_text(out, MAGIC);
    lr_wire_put32(out, FORMAT_VERSION);
    lr_wire_put32(out, 0);
    for (size_t i = 0; i < count; i++) {
        if (sections[i].is_needed && !sections[i].is_needed(subject))
            continue;
        lr_buffer_string(out, sections[i].tag);
        const size_t length_at = out->length;
        lr_wire_put32(out, 0);
        LR_TRY(sections[i].write(subject, out));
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

static bool has_tag(const lr_section *section, const char *tag)
{
    return memcmp(tag, section->tag, LR_TAG_SIZE) == 0;
}

lr_status lr_sections_read(const lr_section *sections, size_t count, lr_context *cx, lr_text file,
                           void *subject)
{
    LR_TRY(check_header(file, &cx->fault));
    lr_wire wire = { cx, lr_text_slice(file, HEADER_SIZE, file.length) };
    size_t next = 0;
    while (wire.rest.length > 0) {
        const char *tag = wire.rest.data;
        lr_wire_take32(&wire);
        const lr_text bytes = lr_wire_take_bytes(&wire);
        if (wire.status != LR_OK)
            break;
        size_t found = next;
        while (found < count && sections[found].is_needed && !has_tag(&sections[found], tag))
            found++;
        const bool is_known = found < count && has_tag(&sections[found], tag);
        if (!is_known && islower((uint8_t)tag[0]))
            continue;
        if (!is_known)
            return lr_fail(&cx->fault, LR_INVALID,
                           "the program file is damaged, or needs a later version of lariat");
        next = found;
        LR_TRY(sections[next++].read(subject, bytes));
    }
    for (; next < count; next++)
        lr_wire_require(&wire, sections[next].is_needed != NULL);
    return lr_wire_finish(&wire, "list of sections");
}

bool lr_starts_with_section(lr_text file, const lr_section *section)
{
    return lr_is_program_file(file) && file.length >= HEADER_SIZE + LR_TAG_SIZE &&
           has_tag(section, file.data + HEADER_SIZE);
}
