#include "runtime/base/files.h"

#include <errno.h>
#include <stdlib.h>

enum { PIECE_BYTES = 16 << 10 };

lr_status lr_read_stream(FILE *stream, uint64_t max_bytes, lr_buffer *out, lr_fault *fault)
{
    while (!feof(stream) && out->length <= max_bytes) {
        char *room = lr_buffer_reserve(out, PIECE_BYTES);
        if (!room)
            return LR_NOMEM;
        out->length += fread(room, 1, PIECE_BYTES, stream);
        if (ferror(stream))
            return lr_fail(fault, LR_IO, "%s", strerror(errno));
    }
    return out->length <= max_bytes ? LR_OK : LR_TOO_LARGE;
}

lr_status lr_read_file(const char *path, uint64_t max_bytes, lr_buffer *out, lr_fault *fault)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return lr_fail(fault, LR_IO, "%s", strerror(errno));
    const lr_status status = lr_read_stream(file, max_bytes, out, fault);
    (void)fclose(file);
    return status;
}

const char *lr_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : P_tmpdir;
}
