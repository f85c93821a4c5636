/* Preloaded, it counts the calls that change the disk, and strikes at the one that FAULT_AT numbers.
 * FAULT=kill ends the process there, halfway through a write. FAULT=full fails that call, and every later one
 * that needs space. FAULT=stop freezes the process until it is told to go on. */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static long calls;

static bool is_fault(const char* kind) {
    const char* fault = getenv("FAULT");
    return fault != NULL && strcmp(fault, kind) == 0;
}

static long calls_to_go(void) {
    const char* at = getenv("FAULT_AT");
    return strtol(at != NULL ? at : "0", NULL, 10) - calls;
}

static bool fails(bool needs_space) {
    ++calls;
    if (calls_to_go() == 0 && is_fault("kill")) raise(SIGKILL);
    if (calls_to_go() == 0 && is_fault("stop")) raise(SIGSTOP);
    if (calls_to_go() > 0 || !needs_space || !is_fault("full")) return false;
    errno = ENOSPC;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own names are reserved. */

ssize_t write(int fd, const void* data, size_t size) {
    struct stat status;
    if (fd <= STDERR_FILENO || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return REAL(write)(fd, data, size);
    if (calls_to_go() == 1 && !is_fault("stop")) REAL(write)(fd, data, size / 2);
    return fails(true) ? -1 : REAL(write)(fd, data, size);
}

int open(const char* path, int flags, ...) {
    if ((flags & O_CREAT) == 0) return REAL(open)(path, flags);
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return fails(access(path, F_OK) != 0) ? -1 : REAL(open)(path, flags, mode);
}

int mkdir(const char* path, mode_t mode) {
    return fails(access(path, F_OK) != 0) ? -1 : REAL(mkdir)(path, mode);
}

int symlink(const char* target, const char* path) {
    return fails(true) ? -1 : REAL(symlink)(target, path);
}

int link(const char* existing, const char* path) {
    return fails(true) ? -1 : REAL(link)(existing, path);
}

int rename(const char* from, const char* to) {
    return fails(calls_to_go() == 1) ? -1 : REAL(rename)(from, to);
}

int unlink(const char* path) {
    return fails(false) ? -1 : REAL(unlink)(path);
}

int rmdir(const char* path) {
    return fails(false) ? -1 : REAL(rmdir)(path);
}

int ftruncate(int fd, off_t size) {
    return fails(false) ? -1 : REAL(ftruncate)(fd, size);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
