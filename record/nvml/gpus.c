// Keeps the list of GPUs and their users.
#include "gpus.h"

#include <stdio.h>
#include <string.h>

static struct gp_gpu *find_gpu(const gp_gpu_list *gpus, int64_t device) {
    for (size_t i = 0; i < gpus->count; i++) {
        if (gpus->items[i].device == device) {
            return &gpus->items[i];
        }
    }
    return NULL;
}

// The count of users, if the process is none of them.
static size_t find_user(const struct gp_gpu *gpu, int64_t process) {
    size_t position = 0;
    while (position < gpu->users.count && gpu->users.items[position] != process) {
        position++;
    }
    return position;
}

void gp_gpus_add(gp_gpu_list *gpus, int64_t device, const char *uuid) {
    if (!find_gpu(gpus, device)) {
        struct gp_gpu gpu = {.device = device};
        snprintf(gpu.uuid, sizeof gpu.uuid, "%s", uuid);
        GP_PUSH(*gpus, gpu);
    }
}

void gp_gpus_use(gp_gpu_list *gpus, int64_t device, int64_t process) {
    struct gp_gpu *gpu = find_gpu(gpus, device);
    if (gpu && find_user(gpu, process) == gpu->users.count) {
        GP_PUSH(gpu->users, process);
    }
}

void gp_gpus_leave(gp_gpu_list *gpus, int64_t process) {
    for (size_t i = 0; i < gpus->count; i++) {
        struct gp_gpu *gpu = &gpus->items[i];
        size_t position = find_user(gpu, process);
        if (position < gpu->users.count) {
            gpu->users.count--;
            memmove(gpu->users.items + position, gpu->users.items + position + 1,
                    (gpu->users.count - position) * sizeof *gpu->users.items);
        }
    }
}

void gp_gpus_free(gp_gpu_list *gpus) {
    for (size_t i = 0; i < gpus->count; i++) {
        free(gpus->items[i].users.items);
    }
    free(gpus->items);
}
