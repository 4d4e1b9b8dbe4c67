#include "runtime/formats/xml/library.h"

LR_LIBRARY_DEFINE(lr_libxml2, LR_XML_FUNCTIONS, LR_SONAME_LIBXML2)

const lr_libxml2 *lr_libxml2_start(lr_context *cx)
{
    /* libxml2 must not be initialised by two threads at once. */
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    static const lr_local_kind loaded_kind = { .size = sizeof(const lr_libxml2 *) };
    const lr_libxml2 **loaded = lr_context_local(cx, &loaded_kind);
    if (loaded && *loaded)
        return *loaded;
    const lr_libxml2 *xml = lr_libxml2_load(&cx->fault);
    if (!xml)
        return NULL;
    (void)pthread_mutex_lock(&starting);
    xml->xmlInitParser();
    (void)pthread_mutex_unlock(&starting);
    if (loaded)
        *loaded = xml;
    return xml;
}
