// Calls CUDA from known lines, each marked by a comment that the test looks for. It launches as
// nvcc's code does: through a function with the kernel's name, and then a stub.
#include <cupti.h>
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))

static const char ptx[] = ".version 7.8\n.target sm_52\n.address_size 64\n"
                          ".visible .entry work() { ret; }\n";
static CUkernel kernel;
static cudaStream_t stream;

NOT_INLINED void __device_stub__work(void) {
    cudaLaunchKernel(kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, stream);
}

NOT_INLINED void work(void) {
    __device_stub__work();
}

static inline __attribute__((always_inline)) void helper(void) {
    work(); // helper
}

NOT_INLINED void step(void) {
    helper(); // step
}

static void replay(void) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    work(); // first node
    work(); // second node
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphDestroy(graph);
    for (int i = 0; i < 3; i++) {
        cudaGraphLaunch(executable, stream);
    }
    cudaGraphExecDestroy(executable);
}

static void push_ids(void) {
    void *cupti = dlopen("libcupti.so.13", RTLD_NOW);
    __typeof__(cuptiActivityPushExternalCorrelationId) *push =
        dlsym(cupti, "cuptiActivityPushExternalCorrelationId");
    push(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, 41);
    push(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM1, 42);
    cudaStreamSynchronize(stream);
}

static int count_descriptors(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder)) {
        count++;
    }
    closedir(folder);
    return count;
}

// Given a file, it first moves that over its own program.
int main(int argc, char **argv) {
    CUlibrary library;
    if (argc > 1) {
        rename(argv[1], argv[0]);
    }
    cudaSetDevice(0);
    cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0);
    cuLibraryGetKernel(&kernel, library, "work");
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    for (int i = 0; i < 10; i++) {
        step(); // main
    }
    replay();
    push_ids();
    printf("%d descriptors\n", count_descriptors());
    return 0;
}
