#include "machine.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int number(const char* text) {
    return text != NULL ? (int)strtol(text, NULL, 10) : 0;
}

static void read_gpu(char* fields, struct Gpu* gpu) {
    copy_text(gpu->name, TEXT_SIZE, strsep(&fields, "|"));
    copy_text(gpu->bus_id, TEXT_SIZE, strsep(&fields, "|"));
    copy_text(gpu->uuid, TEXT_SIZE, strsep(&fields, "|"));
    gpu->major = number(strsep(&fields, "."));
    gpu->minor = number(strsep(&fields, "|"));
    gpu->multiprocessors = number(strsep(&fields, "|"));
    gpu->compute_mode = number(strsep(&fields, "|"));
    gpu->processes = number(strsep(&fields, "|"));
    gpu->lost = number(strsep(&fields, "|"));
    gpu->work_result = number(strsep(&fields, "|"));
}

static void read_setting(char* line, struct Machine* it) {
    const char* key = strsep(&line, "=");
    char* value = strsep(&line, "\n");
    if (strcmp(key, "version") == 0) copy_text(it->version, TEXT_SIZE, value);
    if (strcmp(key, "cuda_level") == 0) it->cuda_level = number(value);
    if (strcmp(key, "cuda_result") == 0) it->cuda_result = number(value);
    if (strcmp(key, "nvml_result") == 0) it->nvml_result = number(value);
    if (strcmp(key, "hang_in") == 0) copy_text(it->hang_in, TEXT_SIZE, value);
    if (strcmp(key, "crash_in") == 0) copy_text(it->crash_in, TEXT_SIZE, value);
    if (strcmp(key, "gpu") == 0 && it->count < MAX_GPUS) read_gpu(value, &it->gpus[it->count++]);
}

const struct Machine* machine(void) {
    static struct Machine it;
    static bool is_read = false;
    if (is_read) return &it;
    is_read = true;

    Dl_info self;
    char real[PATH_MAX];
    char path[PATH_MAX + TEXT_SIZE];
    if (dladdr(&it, &self) == 0 || realpath(self.dli_fname, real) == NULL) abort();
    snprintf(path, sizeof path, "%.*s/stand-in.conf", (int)(strrchr(real, '/') - real), real);
    FILE* file = fopen(path, "r");
    if (file == NULL) abort();
    char line[4 * TEXT_SIZE];
    while (fgets(line, sizeof line, file) != NULL) read_setting(line, &it);
    fclose(file);
    return &it;
}

void enter(const char* function) {
    if (strcmp(function, machine()->crash_in) == 0) raise(SIGSEGV);
    if (strcmp(function, machine()->hang_in) != 0) return;
    signal(SIGTERM, SIG_IGN);
    while (true) pause();
}

void copy_text(char* buffer, int size, const char* text) {
    snprintf(buffer, (size_t)size, "%s", text != NULL ? text : "");
}
