/* Preloaded, it makes reads fail with the errno in READ_FAULT, and says so on standard error. With 0, the
 * file seems to have shrunk. It strikes at the call that READ_FAULT_AT numbers, or else at every call on a
 * path that holds READ_FAULT_PATH. With READ_FAULT_LIST, it lists the calls that it could strike.
 * Forked children, which call the driver, are spared. */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static pid_t first_process;
static long calls;

__attribute__((constructor)) static void start(void) {
    first_process = getpid();
}

static int setting(const char* name) {
    const char* value = getenv(name);
    return value != NULL ? (int)strtol(value, NULL, 10) : 0;
}

static bool strikes(const char* call, const char* path) {
    const char* part = getenv("READ_FAULT_PATH");
    if (getpid() != first_process) return false;
    if (setting("READ_FAULT_LIST") != 0) fprintf(stderr, "call %s %s\n", call, path);
    if (part != NULL ? strstr(path, part) == NULL : ++calls != setting("READ_FAULT_AT")) return false;
    fprintf(stderr, "struck %s %s\n", call, path);
    errno = setting("READ_FAULT");
    return true;
}

static bool fails(const char* call, const char* path) {
    return setting("READ_FAULT") != 0 && strikes(call, path);
}

/* Pipes have no path, and are left alone. */
static bool strikes_open_file(const char* call, int fd) {
    char link[32];
    char path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return REAL(readlink)(link, path, sizeof path - 1) > 0 && path[0] == '/' && strikes(call, path);
}

int open(const char* path, int flags, ...) {
    if ((flags & O_CREAT) == 0) return fails(__func__, path) ? -1 : REAL(open)(path, flags);
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return REAL(open)(path, flags, mode);
}

ssize_t read(int fd, void* data, size_t size) {
    return setting("READ_FAULT") != 0 && strikes_open_file(__func__, fd) ? -1 : REAL(read)(fd, data, size);
}

ssize_t pread(int fd, void* data, size_t size, off_t offset) {
    if (!strikes_open_file(__func__, fd)) return REAL(pread)(fd, data, size, offset);
    return errno == 0 ? 0 : -1;
}

/* As on NFS, no read is served without waiting, so that each goes through pread. */
ssize_t preadv2(int fd, const struct iovec* parts, int count, off_t offset, int flags) {
    (void)fd, (void)parts, (void)count, (void)offset, (void)flags;
    errno = EOPNOTSUPP;
    return -1;
}

struct dirent* readdir(DIR* folder) {
    const int before = errno;
    if (setting("READ_FAULT") != 0 && strikes_open_file(__func__, dirfd(folder))) return NULL;
    errno = before;
    return REAL(readdir)(folder);
}

ssize_t readlink(const char* path, char* target, size_t size) {
    return fails(__func__, path) ? -1 : REAL(readlink)(path, target, size);
}

int access(const char* path, int mode) {
    return fails(__func__, path) ? -1 : REAL(access)(path, mode);
}

int lstat(const char* path, struct stat* status) {
    return fails(__func__, path) ? -1 : fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

/* What lstat is in a program that was built for glibc before 2.33. */
int __lxstat(int layout, const char* path, struct stat* status) { /* NOLINT(bugprone-reserved-identifier) */
    (void)layout;
    return lstat(path, status);
}
