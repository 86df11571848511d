// Draws a training step: a copy in, layers forward and backward, collectives, an optimizer that
// runs as a graph, and a copy out with a wait.
#include "plan.h"

#include "gpuperf/clock.h"

#define KERNEL_NAMES 400
#define LAYERS 12
#define LAUNCHES_PER_BLOCK 18
#define GRAPH_NODES 300

struct planner {
    struct gp_writer *writer;
    uint64_t *random;
    operation_list step;
    int thread;
};

int64_t draw(uint64_t *state, int64_t bound) {
    // Knuth's linear congruential generator, of which only the high bits are good.
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int64_t)((*state >> 32) * (uint64_t)bound >> 32);
}

static char *kernel_name(int64_t number) {
    static const char *const types[] = {"float", "c10::BFloat16", "c10::Half", "long", "double"};
    static const char *const functors[] = {"Add", "Mul",  "Gelu", "Div",
                                           "Exp", "Lerp", "Sqrt", "Fill"};
    const char *type = types[number / 4 % GP_COUNT_OF(types)];
    const char *functor = functors[number / 20 % GP_COUNT_OF(functors)];
    int width = 2 << number / 160;
    switch (number % 4) {
    case 0:
        return gp_format("void at::native::vectorized_elementwise_kernel<%d, at::native::"
                         "%sFunctor<%s>, std::array<char*, 3ul> >(int, at::native::%sFunctor<%s>, "
                         "std::array<char*, 3ul>)",
                         width, functor, type, functor, type);
    case 1:
        return gp_format(
            "void at::native::reduce_kernel<%d, 1, at::native::ReduceOp<%s, at::"
            "native::%sOps<%s, float>, unsigned int, %s, 4> >(at::native::ReduceOp<%s, "
            "at::native::%sOps<%s, float>, unsigned int, %s, 4>)",
            width * 64, type, functor, type, type, type, functor, type, type);
    case 2:
        return gp_format("void at::native::(anonymous namespace)::multi_tensor_apply_kernel<at::"
                         "native::(anonymous namespace)::TensorListMetadata<%d>, at::native::"
                         "(anonymous namespace)::%sListFunctor<%s, %d, 1, 0>, float>(at::native::"
                         "(anonymous namespace)::TensorListMetadata<%d>, float)",
                         width, functor, type, width, width);
    default:
        return gp_format("sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize%dx%dx64_"
                         "warpgroupsize2x1x1_execute_segment_k_off_kernel__5x_cublas",
                         (int)(number / 4 % 10 + 1) * 32, (int)(number / 40 + 1) * 32);
    }
}

static struct operation *add(struct planner *planner, enum action action, int stream,
                             const char *call, const char *name) {
    struct operation operation = {action, planner->thread, stream, .shape = GP_NULL};
    operation.call = gp_writer_text(planner->writer, call);
    operation.name = gp_writer_text(planner->writer, name);
    GP_PUSH(planner->step, operation);
    return &planner->step.items[planner->step.count - 1];
}

static struct operation *add_kernel(struct planner *planner, enum action action, int stream) {
    // As in real models, a few kernels are launched far more often than the rest.
    int64_t number = draw(planner->random, draw(planner->random, KERNEL_NAMES) + 1);
    int64_t size = draw(planner->random, 4);
    char *name = kernel_name(number);
    const char *call = number % 4 == 3 ? "cuLaunchKernelEx" : "cudaLaunchKernel";
    struct operation *kernel = add(planner, action, stream, call, name);
    free(name);
    struct gp_shape_row shape = GP_ROW(
        shape, .grid_x = (number % 13 + 1) * 32 << size, .grid_y = 1, .grid_z = 1,
        .block_x = 128 << number % 3, .block_y = 1, .block_z = 1, .registers = 16 + number % 7 * 8,
        .shared = number % 4 == 3 ? 32768 : 0, .dynamic_shared = 0, .local = 0);
    kernel->shape = gp_define(planner->writer, &shape);
    kernel->typical_ns = (1100 + number * 37 % 1500) << (size + (number % 4 == 3 ? 2 : 0));
    return kernel;
}

static void add_transfer(struct planner *planner, enum action action, int stream, const char *name,
                         int64_t bytes) {
    const char *call = action == ACTION_SET ? "cudaMemsetAsync" : "cudaMemcpyAsync";
    struct operation *transfer = add(planner, action, stream, call, name);
    transfer->bytes = bytes;
    transfer->typical_ns = GP_MICROSECOND + bytes / 25;
}

static void push(struct planner *planner, const char *name) {
    add(planner, ACTION_PUSH, STREAM_COMPUTE, NULL, name);
}

static void pop(struct planner *planner) {
    add(planner, ACTION_POP, STREAM_COMPUTE, NULL, NULL);
}

static void add_layer(struct planner *planner, int layer) {
    static const char *const blocks[] = {"attention", "feed forward"};
    char *name = gp_format("layer %d", layer);
    push(planner, name);
    free(name);
    for (size_t block = 0; block < GP_COUNT_OF(blocks); block++) {
        push(planner, blocks[block]);
        add_transfer(planner, ACTION_SET, STREAM_COMPUTE, "Memset (Device)", 4096 << block);
        int side = STREAM_FIRST_SIDE + layer % (STREAM_COUNT - STREAM_FIRST_SIDE);
        for (int i = 0; i < LAUNCHES_PER_BLOCK; i++) {
            add_kernel(planner, ACTION_LAUNCH, i % 6 == 5 ? side : STREAM_COMPUTE);
        }
        pop(planner);
    }
    pop(planner);
}

static void add_backward_pass(struct planner *planner) {
    planner->thread = THREAD_BACKWARD;
    push(planner, "backward");
    for (int layer = LAYERS - 1; layer >= 0; layer--) {
        add_layer(planner, layer);
        planner->thread = THREAD_COLLECTIVES;
        struct operation *collective = add_kernel(planner, ACTION_LAUNCH, STREAM_COLLECTIVES);
        collective->name = gp_writer_text(
            planner->writer,
            "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)");
        collective->typical_ns = 300 * GP_MICROSECOND;
        planner->thread = THREAD_BACKWARD;
    }
    pop(planner);
    planner->thread = THREAD_MAIN;
}

operation_list plan_step(struct gp_writer *writer, uint64_t *random) {
    struct planner planner = {writer, .thread = THREAD_LOADER};
    planner.random = random;
    add_transfer(&planner, ACTION_COPY_IN, STREAM_COPIES, "Memcpy HtoD (Pinned -> Device)",
                 4 << 20);
    planner.thread = THREAD_MAIN;
    push(&planner, "step");
    push(&planner, "forward");
    for (int layer = 0; layer < LAYERS; layer++) {
        add_layer(&planner, layer);
    }
    pop(&planner);
    add_backward_pass(&planner);
    push(&planner, "optimizer");
    add(&planner, ACTION_GRAPH, STREAM_COMPUTE, "cudaGraphLaunch", NULL);
    for (int node = 0; node < GRAPH_NODES; node++) {
        add_kernel(&planner, ACTION_NODE, STREAM_COMPUTE);
    }
    pop(&planner);
    add_transfer(&planner, ACTION_COPY_OUT, STREAM_COMPUTE, "Memcpy DtoH (Device -> Pinned)", 4);
    add(&planner, ACTION_WAIT, STREAM_COMPUTE, "cudaStreamSynchronize", GP_WAIT_STREAM);
    pop(&planner);
    return planner.step;
}
