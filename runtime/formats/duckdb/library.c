/* DuckDB is not a system library, so it is looked for near the file that holds this code: the
 * program or liblariat. That lets a build folder or an installation be moved. */
#include "runtime/formats/duckdb/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libduckdb.so"

static bool find_own_folder(char folder[PATH_MAX])
{
    static const char anchor = 0;
    Dl_info info;
    struct link_map *object = NULL;
    if (!dladdr1(&anchor, &info, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(object->l_name[0] ? object->l_name : "/proc/self/exe", folder))
        return false;
    *strrchr(folder, '/') = '\0';
    return true;
}

static const char *find_library(void)
{
    /* These are for a build folder, for bin or lib, and for a folder such as lib/x86_64-linux-gnu.
     */
    static const char *const places[] = { "duckdb", "../lib/lariat", "../../lib/lariat" };
    static char path[2 * PATH_MAX];
    const char *chosen = secure_getenv("LARIAT_DUCKDB");
    if (chosen && chosen[0])
        return chosen;
    char folder[PATH_MAX];
    if (!find_own_folder(folder))
        return LIBRARY_NAME;
    for (size_t i = 0; i < LR_COUNT(places); i++) {
        (void)snprintf(path, sizeof path, "%s/%s/" LIBRARY_NAME, folder, places[i]);
        if (access(path, R_OK) == 0)
            return path;
    }
    return LIBRARY_NAME;
}

LR_LIBRARY_DEFINE(lr_duckdb, LR_DUCKDB_FUNCTIONS, find_library())
