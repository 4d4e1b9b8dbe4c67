#include "runtime/formats/libzip.h"

#include <fcntl.h>
#include <unistd.h>

LR_LIBRARY_DEFINE(lr_libzip, LR_LIBZIP_FUNCTIONS, LR_SONAME_LIBZIP)

zip_source_t *lr_zip_file_source(const lr_libzip *zip, int descriptor)
{
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return NULL;
    FILE *stream = fdopen(copy, "rb");
    zip_source_t *source = stream ? zip->zip_source_filep_create(stream, 0, -1, NULL) : NULL;
    if (!source)
        (void)(stream ? fclose(stream) : close(copy));
    return source;
}
