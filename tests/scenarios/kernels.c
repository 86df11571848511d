/* The kernels, as PTX so that no CUDA compiler is needed, and the ways to launch them. */
#include "scenario.h"

#include <stdio.h>
#include <stdlib.h>

#define SCALE_FLOAT "_ZN4demo5scaleIfEEvv"
#define SCALE_INT "_ZN4demo5scaleIiEEvv"
#define TILE "_ZN4demo4tileILi1024EEEvv"

// clang-format off
#define PTX_HEADER ".version 7.8\n.target sm_52\n.address_size 64\n"
#define EMPTY_KERNEL(name) ".visible .entry " name "() { ret; }\n"
#define INCREMENT_KERNEL(name)                              \
    ".visible .entry " name "(.param .u64 address) {\n"     \
    "  .reg .u64 %address;\n"                               \
    "  .reg .u32 %word;\n"                                  \
    "  ld.param.u64 %address, [address];\n"                 \
    "  ld.global.u32 %word, [%address];\n"                  \
    "  add.u32 %word, %word, 1;\n"                          \
    "  st.global.u32 [%address], %word;\n"                  \
    "  ret;\n"                                              \
    "}\n"

static const char ptx[] =
    PTX_HEADER
    EMPTY_KERNEL("empty")
    EMPTY_KERNEL(SCALE_FLOAT)
    EMPTY_KERNEL(SCALE_INT)
    INCREMENT_KERNEL("touch")
    INCREMENT_KERNEL("fault")
    ".visible .entry " TILE "() {\n"
    "  .shared .align 4 .b8 tile[4096];\n"
    "  .reg .u32 %thread;\n"
    "  mov.u32 %thread, %tid.x;\n"
    "  st.volatile.shared.u32 [tile], %thread;\n"
    "  ret;\n"
    "}\n"
    ".visible .entry spin(.param .u64 ns) {\n"
    "  .reg .u64 %deadline, %now;\n"
    "  .reg .pred %early;\n"
    "  ld.param.u64 %deadline, [ns];\n"
    "  mov.u64 %now, %globaltimer;\n"
    "  add.u64 %deadline, %deadline, %now;\n"
    "again:\n"
    "  mov.u64 %now, %globaltimer;\n"
    "  setp.lt.u64 %early, %now, %deadline;\n"
    "  @%early bra again;\n"
    "  ret;\n"
    "}\n";
// clang-format on

char *ptx_with_kernel(const char *name) {
    char *text = NULL;
    REQUIRE(asprintf(&text, PTX_HEADER EMPTY_KERNEL("%s"), name) > 0);
    return text;
}

struct kernels start_cuda(void) {
    struct kernels kernels;
    CUlibrary library;
    CHECK(cudaSetDevice(0));
    CHECK(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
    CHECK(cuLibraryGetKernel(&kernels.empty, library, "empty"));
    CHECK(cuLibraryGetKernel(&kernels.spin, library, "spin"));
    CHECK(cuLibraryGetKernel(&kernels.touch, library, "touch"));
    CHECK(cuLibraryGetKernel(&kernels.fault, library, "fault"));
    CHECK(cuLibraryGetKernel(&kernels.scale_float, library, SCALE_FLOAT));
    CHECK(cuLibraryGetKernel(&kernels.scale_int, library, SCALE_INT));
    CHECK(cuLibraryGetKernel(&kernels.tile, library, TILE));
    return kernels;
}

struct kernels start_cuda_eagerly(void) {
    CHECK(setenv("CUDA_MODULE_LOADING", "EAGER", 1));
    return start_cuda();
}

cudaError_t try_launch(CUkernel kernel, uint64_t argument, cudaStream_t stream) {
    dim3 one = {1, 1, 1};
    void *arguments[] = {&argument};
    return cudaLaunchKernel(kernel, one, one, arguments, 0, stream);
}

void launch(CUkernel kernel, uint64_t argument, cudaStream_t stream) {
    CHECK(try_launch(kernel, argument, stream));
}

void launch_many(CUkernel kernel, long count, cudaStream_t stream) {
    for (long i = 0; i < count; i++) {
        launch(kernel, 0, stream);
    }
}

cudaStream_t new_stream(void) {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void replay_capture(cudaStream_t stream, long count) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    for (long i = 0; i < count; i++) {
        CHECK(cudaGraphLaunch(executable, stream));
    }
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
}
