#include "runtime/formats/parquet/scratch.h"

#include "runtime/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static lr_parquet_scratch spare;

static bool take_spare(uint64_t max_memory, lr_parquet_scratch *out)
{
    pthread_mutex_lock(&spare_lock);
    const bool is_fit = spare.api && spare.max_memory == max_memory && spare.process == getpid();
    if (is_fit) {
        *out = spare;
        spare = (lr_parquet_scratch){ 0 };
    }
    pthread_mutex_unlock(&spare_lock);
    return is_fit;
}

void lr_parquet_scratch_pass_on(lr_parquet_scratch *scratch)
{
    lr_fault unused;
    if (lr_parquet_scratch_renew(scratch, false, &unused) != LR_OK)
        return;
    pthread_mutex_lock(&spare_lock);
    if (!spare.api) {
        spare = *scratch;
        *scratch = (lr_parquet_scratch){ 0 };
    }
    pthread_mutex_unlock(&spare_lock);
}

static int open_in_memory(void)
{
    return memfd_create("lariat-parquet", MFD_CLOEXEC);
}

lr_status lr_parquet_scratch_fail(bool is_on_disk, lr_fault *fault)
{
    return lr_fail(fault, LR_IO, "cannot keep a row group in %s: %s",
                   is_on_disk ? "the folder that TMPDIR names" : "memory", strerror(errno));
}

lr_status lr_parquet_scratch_open(lr_parquet_scratch *scratch, uint64_t max_memory, lr_fault *fault)
{
    if (take_spare(max_memory, scratch))
        return LR_OK;
    *scratch = (lr_parquet_scratch){ lr_duckdb_require(fault), .max_memory = max_memory,
                                     .process = getpid(), .descriptor = -1 };
    if (!scratch->api)
        return lr_fail(fault, LR_IO, "Parquet needs DuckDB, but %s", fault->message);
    if ((scratch->descriptor = open_in_memory()) < 0)
        return lr_parquet_scratch_fail(false, fault);
    (void)snprintf(scratch->path, sizeof scratch->path, "/proc/self/fd/%d", scratch->descriptor);
    const lr_duckdb_options options = { .max_memory = max_memory, .file = scratch->path };
    const lr_status status = lr_duckdb_open(scratch->api, &options, &scratch->database, fault);
    if (status == LR_IO)
        return lr_fail(fault, LR_IO, "DuckDB failed: %s", fault->message);
    LR_TRY(status);
    return lr_duckdb_connect(scratch->api, scratch->database, &scratch->connection);
}

lr_status lr_parquet_scratch_renew(lr_parquet_scratch *scratch, bool is_on_disk, lr_fault *fault)
{
    const int fresh = is_on_disk ? lr_open_unnamed_file(lr_temporary_folder()) : open_in_memory();
    const lr_status status = fresh >= 0 && dup3(fresh, scratch->descriptor, O_CLOEXEC) >= 0
                                 ? LR_OK
                                 : lr_parquet_scratch_fail(is_on_disk, fault);
    if (fresh >= 0)
        close(fresh);
    return status;
}

void lr_parquet_scratch_close(lr_parquet_scratch *scratch)
{
    if (!scratch->api)
        return;
    scratch->api->duckdb_disconnect(&scratch->connection);
    scratch->api->duckdb_close(&scratch->database);
    if (scratch->descriptor >= 0)
        close(scratch->descriptor);
    *scratch = (lr_parquet_scratch){ 0 };
}
