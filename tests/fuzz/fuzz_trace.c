// Fuzzes the trace reader with a file's bytes. Its checksums are made right first, since otherwise
// nearly every change would stop at one.
#include <sys/mman.h>

#include "read_everything.h"
#include "reseal.h"

// Readers ignore this byte of the file header, so the fuzzer steers with it.
#define CHOICE_OFFSET 12

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct gp_buffer file = {0};
    gp_buffer_append(&file, data, size);
    reseal_trace(file.bytes, size);
    int fd = memfd_create("trace", MFD_CLOEXEC);
    require(fd >= 0 && write(fd, file.bytes, size) == (ssize_t)size);
    free(file.bytes);
    read_everything(fd, size > CHOICE_OFFSET ? data[CHOICE_OFFSET] : 0);
    return 0;
}
