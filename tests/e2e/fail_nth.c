/* Preloaded into lariat to fail its Nth allocation (FAIL_ALLOCATION) or its Nth write, sync or
 * rename (FAIL_WRITE). At exit it puts in FAIL_REPORT whether it did, and how many blocks are live.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* glibc's own allocator, under names that this file may use. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");
void real_free(void *block) __asm__("__libc_free");

/* The replacements, likewise. */
void *failing_malloc(size_t size) __asm__("malloc");
void *failing_calloc(size_t count, size_t size) __asm__("calloc");
void *failing_realloc(void *block, size_t size) __asm__("realloc");
void counting_free(void *block) __asm__("free");
ssize_t failing_writev(int file, const struct iovec *pieces, int count) __asm__("writev");
int failing_fsync(int file) __asm__("fsync");
int failing_rename(const char *from, const char *to) __asm__("rename");

static long allocations_left;
static long writes_left;
static long live_blocks;
static bool has_failed;

static long countdown(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void)
{
    allocations_left = countdown("FAIL_ALLOCATION");
    writes_left = countdown("FAIL_WRITE");
}

__attribute__((destructor)) static void report(void)
{
    const long live = live_blocks;
    allocations_left = 0;
    const char *path = getenv("FAIL_REPORT");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%d %ld\n", has_failed, live);
        fclose(file);
    }
}

static bool fails(long *left, int error)
{
    if (*left == 0 || --*left > 0)
        return false;
    has_failed = true;
    errno = error;
    return true;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

void *failing_malloc(size_t size)
{
    return fails(&allocations_left, ENOMEM) ? NULL : counted(real_malloc(size));
}

void *failing_calloc(size_t count, size_t size)
{
    return fails(&allocations_left, ENOMEM) ? NULL : counted(real_calloc(count, size));
}

void *failing_realloc(void *block, size_t size)
{
    if (!block)
        return failing_malloc(size);
    return fails(&allocations_left, ENOMEM) ? NULL : real_realloc(block, size);
}

void counting_free(void *block)
{
    live_blocks -= block != NULL;
    real_free(block);
}

ssize_t failing_writev(int file, const struct iovec *pieces, int count)
{
    return fails(&writes_left, ENOSPC) ? -1 : syscall(SYS_writev, file, pieces, count);
}

/* Not every file system can sync a directory, so lariat lets that fail. */
int failing_fsync(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode) && fails(&writes_left, EIO) ? -1
                                                                                            : 0;
}

int failing_rename(const char *from, const char *to)
{
    return fails(&writes_left, EIO) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
