#pragma once

/* The machine that the stand-in driver describes. It is read from stand-in.conf beside the library's real
 * file; tests/support/driver.py writes that. In C, so that loading it brings in nothing but libc. */

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))

enum { MAX_GPUS = 32, TEXT_SIZE = 96 };

struct Gpu {
    char name[TEXT_SIZE];
    char bus_id[TEXT_SIZE];
    char uuid[TEXT_SIZE];
    int major;
    int minor;
    int multiprocessors;
    int compute_mode;
    int processes;
    int lost;
    int work_result; /* What making a context returns; -1 for a GPU that computes wrongly. */
};

struct Machine {
    char version[TEXT_SIZE];
    int cuda_level;
    int cuda_result;
    int nvml_result;
    char hang_in[TEXT_SIZE];
    char crash_in[TEXT_SIZE];
    int count;
    struct Gpu gpus[MAX_GPUS]; /* In bus order. */
};

const struct Machine* machine(void);

/* By CUDA's number. Only libcuda has it. */
const struct Gpu* visible_gpu(int device);

/* Called on entering a function. Hangs or crashes if the machine is one that does so there. */
void enter(const char* function);

void copy_text(char* buffer, int size, const char* text);
