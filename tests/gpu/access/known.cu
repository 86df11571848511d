// Kernels whose memory requests can be worked out by hand. Most run 8 warps: 2 blocks of 128.
// The argument picks how they are launched: plain, graph, contexts or threads.
#include <cuda.h>
#include <cuda_pipeline.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

#define CHECK(call)                                               \
    if (int status = (call)) {                                    \
        fprintf(stderr, "line %d: error %d\n", __LINE__, status); \
        exit(1);                                                  \
    }
#define KERNEL extern "C" __global__ void
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define LANE (threadIdx.x % 32)

constexpr int BLOCKS = 2;
constexpr int THREADS = 128;
constexpr size_t IN_BYTES = 1 << 20;
constexpr size_t OUT_BYTES = 1 << 16;

KERNEL coalesced(const float *in, float *out) {
    out[THREAD] = in[THREAD];
}

KERNEL strided(const float *in, float *out) {
    out[THREAD] = in[THREAD * 8];
}

KERNEL misaligned(const float *in, float *out) {
    out[THREAD] = in[THREAD + 1];
}

KERNEL broadcast(const float *in, float *out) {
    out[THREAD] = in[THREAD / 32];
}

KERNEL reversed(const float *in, float *out) {
    out[THREAD] = in[255 - THREAD];
}

KERNEL scattered(const float *in, float *out) {
    out[THREAD] = in[LANE * LANE % 31 * 8];
}

KERNEL wide(const float *in, float *out) {
    ((float4 *)out)[THREAD] = ((const float4 *)in)[THREAD];
}

KERNEL narrow(const float *in, float *out) {
    ((char *)out)[THREAD] = ((const char *)in)[THREAD];
}

KERNEL divergent(const float *in, float *out) {
    if (LANE < 8) {
        out[THREAD] = in[THREAD];
    } else if (LANE % 2) {
        atomicAdd(&out[THREAD], 1.0F);
    }
}

KERNEL uneven_loop(const float *in, float *out) {
    float sum = 0;
#pragma unroll 1
    for (unsigned i = 0; i <= LANE / 8; i++) {
        sum += in[i * 256 + THREAD];
    }
    out[THREAD] = sum;
}

// Stores with no conflict, then loads from the element that `pick` gives each lane.
template <typename T, typename Pick> __device__ void through_shared(float *out, Pick pick) {
    __shared__ T tile[1024];
    tile[threadIdx.x] = ((T *)out)[THREAD];
    __syncthreads();
    ((T *)out)[THREAD] = tile[pick(LANE)];
}

#define BANKS(name, type, index)                                        \
    KERNEL name(const float *, float *out) {                            \
        through_shared<type>(out, [](unsigned lane) { return index; }); \
    }
BANKS(banks_free, float, lane)
BANKS(banks_2_way, float, lane * 2)
BANKS(banks_32_way, float, lane * 32)
BANKS(banks_padded, float, lane * 33 % 1024)
BANKS(banks_broadcast, float, lane / 16)
BANKS(banks_bytes, char, lane)
BANKS(banks_8_free, double, lane)
BANKS(banks_8_2_way, double, lane * 2)
BANKS(banks_8_pairs, double, lane / 2)
BANKS(banks_8_halves, double, lane % 16)
BANKS(banks_16_free, float4, lane)
BANKS(banks_16_8_way, float4, lane * 8)
BANKS(banks_16_pairs, float4, lane / 2)
BANKS(banks_16_broadcast, float4, lane / 32)
BANKS(banks_16_quarters, float4, lane % 8)

KERNEL banks_atomic(const float *, float *out) {
    __shared__ int counts[32];
    atomicMax(&counts[LANE / 4], (int)THREAD);
    __syncthreads();
    out[THREAD] = (float)counts[LANE];
}

KERNEL matrix(const float *, float *out) {
    __shared__ float4 tile[256];
    unsigned first;
    unsigned second;
    tile[threadIdx.x] = float4{};
    __syncthreads();
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(first), "=r"(second)
                 : "r"((unsigned)__cvta_generic_to_shared(&tile[LANE * 2])));
    out[THREAD] = (float)(first + second);
}

KERNEL async_copy(const float *in, float *out) {
    __shared__ float4 tile[THREADS];
    __pipeline_memcpy_async(&tile[threadIdx.x], (const float4 *)in + THREAD, sizeof(float4));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    out[THREAD] = tile[threadIdx.x].x;
}

KERNEL local_array(const float *in, float *out) {
    float values[64];
#pragma unroll 1
    for (int i = 0; i < 64; i++) {
        values[i] = (float)i;
    }
    out[THREAD] = values[(LANE + (int)in[0]) % 64];
}

// The compiler would move a plain load out into the caller.
__device__ __noinline__ float fetch(const float *from) {
    float value;
    asm volatile("ld.f32 %0, [%1];" : "=f"(value) : "l"(from) : "memory");
    return value;
}

KERNEL calls_function(const float *in, float *out) {
    out[THREAD] = fetch(in + THREAD * 2);
}

KERNEL generic_pointer(const float *in, float *out) {
    __shared__ float tile[THREADS];
    tile[threadIdx.x] = 1;
    out[THREAD] = fetch(LANE < 16 ? in + THREAD : tile + threadIdx.x);
}

KERNEL two_buffers(const float *in, float *out) {
    out[THREAD + 256] = (blockIdx.x ? in : out)[THREAD];
}

KERNEL textured(cudaTextureObject_t texture, float *out) {
    out[THREAD] = tex1Dfetch<float>(texture, (int)THREAD);
}

// In a grid of 2x3x2 blocks of 8x4x2 threads, each thread stores at its own number.
KERNEL cube(const float *, float *out) {
    unsigned block = (blockIdx.z * 3 + blockIdx.y) * 2 + blockIdx.x;
    out[block * 64 + (threadIdx.z * 4 + threadIdx.y) * 8 + threadIdx.x] = 0;
}

namespace demo {
template <int Stride> __global__ void gather(const float *in, float *out) {
    out[THREAD] = in[THREAD * Stride];
}
} // namespace demo

struct buffers {
    float *in;
    float *out;

    buffers() {
        CHECK(cudaMalloc(&in, IN_BYTES));
        CHECK(cudaMalloc(&out, OUT_BYTES));
        CHECK(cudaMemset(in, 0, IN_BYTES));
        CHECK(cudaDeviceSynchronize());
    }
};

static void launch_three(const buffers &b, cudaStream_t stream) {
    coalesced<<<BLOCKS, THREADS, 0, stream>>>(b.in, b.out);
    strided<<<BLOCKS, THREADS, 512, stream>>>(b.in, b.out);
    coalesced<<<2 * BLOCKS, THREADS, 0, stream>>>(b.in, b.out);
}

static void run_plain() {
    buffers b;
    for (auto kernel :
         {coalesced,       strided,        misaligned,     broadcast,          reversed,
          scattered,       wide,           narrow,         divergent,          uneven_loop,
          banks_free,      banks_2_way,    banks_32_way,   banks_padded,       banks_broadcast,
          banks_bytes,     banks_8_free,   banks_8_2_way,  banks_8_pairs,      banks_8_halves,
          banks_16_free,   banks_16_8_way, banks_16_pairs, banks_16_broadcast, banks_16_quarters,
          banks_atomic,    matrix,         async_copy,     local_array,        calls_function,
          generic_pointer, two_buffers,    demo::gather<4>}) {
        kernel<<<BLOCKS, THREADS, 256>>>(b.in, b.out);
    }
    cube<<<dim3(2, 3, 2), dim3(8, 4, 2)>>>(b.in, b.out);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {b.in, cudaCreateChannelDesc<float>(), IN_BYTES};
    cudaTextureDesc description = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
    textured<<<BLOCKS, THREADS>>>(texture, b.out);
}

// A launch that loads the module, and then three runs of a graph with two branches.
static void run_graph() {
    buffers b;
    cudaStream_t stream;
    cudaStream_t branch;
    cudaEvent_t event;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&branch));
    CHECK(cudaEventCreate(&event));
    narrow<<<BLOCKS, THREADS>>>(b.in, b.out);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaStreamWaitEvent(branch, event));
    launch_three(b, stream);
    calls_function<<<BLOCKS, THREADS, 0, branch>>>(b.in, b.out);
    CHECK(cudaEventRecord(event, branch));
    CHECK(cudaStreamWaitEvent(stream, event));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&instance, graph));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphUpload(instance, stream));
    for (int i = 0; i < 3; i++) {
        CHECK(cudaGraphLaunch(instance, stream));
    }
}

// The primary context, another beside it, and the primary one again after a reset.
static void run_contexts() {
    launch_three(buffers(), nullptr);
    CUcontext context;
    CHECK(cuCtxCreate(&context, nullptr, 0, 0));
    launch_three(buffers(), nullptr);
    CHECK(cuCtxDestroy(context));
    CHECK(cudaDeviceReset());
    launch_three(buffers(), nullptr);
}

static void run_threads() {
    auto work = [] {
        buffers b;
        calls_function<<<BLOCKS, THREADS, 0, cudaStreamPerThread>>>(b.in, b.out);
        for (int i = 0; i < 5; i++) {
            launch_three(b, cudaStreamPerThread);
        }
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    };
    std::thread other(work);
    work();
    other.join();
}

int main(int count, char **arguments) {
    const char *way = count > 1 ? arguments[1] : "plain";
    (!strcmp(way, "graph")      ? run_graph
     : !strcmp(way, "contexts") ? run_contexts
     : !strcmp(way, "threads")  ? run_threads
                                : run_plain)();
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}
