// Reads the memory of a process that runs on. It takes the permission that a debugger needs.
#ifndef GPUPERF_RECORD_PERF_REMOTE_H
#define GPUPERF_RECORD_PERF_REMOTE_H

#include <stdint.h>
#include <sys/uio.h>

// The bytes read, which are fewer where a mapping ends; or -1, with errno set.
static inline ssize_t gp_read_remote(pid_t tid, uint64_t address, void *bytes, size_t size) {
    return process_vm_readv(tid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0);
}

// 0 if it cannot be read.
static inline uint64_t gp_remote_word(pid_t tid, uint64_t address) {
    uint64_t word;
    return gp_read_remote(tid, address, &word, sizeof word) == sizeof word ? word : 0;
}

#endif
