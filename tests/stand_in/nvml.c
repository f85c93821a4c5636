/* Enough of NVML to list the GPUs as nvidia-smi does: in bus order, whatever the variables say. */

#include <ctype.h>
#include <stdio.h>

#include "machine.h"

enum { SUCCESS = 0, INVALID_ARGUMENT = 2, INSUFFICIENT_SIZE = 7, GPU_IS_LOST = 15 };

struct PciInfo {
    char short_bus_id[16];
    unsigned numbers[5];
    char bus_id[32];
};

EXPORT int nvmlInit_v2(void) {
    enter("nvmlInit");
    return machine()->nvml_result;
}

EXPORT int nvmlInit(void) {
    return nvmlInit_v2();
}

EXPORT int nvmlShutdown(void) {
    return SUCCESS;
}

EXPORT int nvmlSystemGetDriverVersion(char* version, unsigned size) {
    copy_text(version, (int)size, machine()->version);
    return SUCCESS;
}

EXPORT int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = (unsigned)machine()->count;
    return SUCCESS;
}

EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, const struct Gpu** gpu) {
    if (index >= (unsigned)machine()->count) return INVALID_ARGUMENT;
    *gpu = &machine()->gpus[index];
    return (*gpu)->lost ? GPU_IS_LOST : SUCCESS;
}

EXPORT int nvmlDeviceGetName(const struct Gpu* gpu, char* name, unsigned size) {
    copy_text(name, (int)size, gpu->name);
    return SUCCESS;
}

EXPORT int nvmlDeviceGetUUID(const struct Gpu* gpu, char* uuid, unsigned size) {
    copy_text(uuid, (int)size, gpu->uuid);
    return SUCCESS;
}

EXPORT int nvmlDeviceGetPciInfo_v3(const struct Gpu* gpu, struct PciInfo* info) {
    copy_text(info->short_bus_id, sizeof info->short_bus_id, gpu->bus_id);
    snprintf(info->bus_id, sizeof info->bus_id, "0000%.12s", gpu->bus_id);
    for (char* c = info->bus_id; *c != '\0'; ++c) *c = (char)toupper(*c);
    return SUCCESS;
}

EXPORT int nvmlDeviceGetCudaComputeCapability(const struct Gpu* gpu, int* first, int* second) {
    *first = gpu->major;
    *second = gpu->minor;
    return SUCCESS;
}

EXPORT int nvmlDeviceGetComputeMode(const struct Gpu* gpu, int* mode) {
    *mode = gpu->compute_mode;
    return SUCCESS;
}

/* Gives the count only. */
EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(const struct Gpu* gpu, unsigned* count, void* records) {
    (void)records;
    *count = (unsigned)gpu->processes;
    return *count == 0 ? SUCCESS : INSUFFICIENT_SIZE;
}
