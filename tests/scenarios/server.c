/* Scenarios that run on and on, as servers do. */
#include "scenario.h"

#include <nvtx3/nvToolsExt.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MODEL_KERNELS = 4,
    WEIGHT_BYTES = 3 << 20,
    STEP_PAUSE_MS = 2
};

struct server {
    struct kernels kernels;
    cudaStream_t stream;
    cudaGraphExec_t model;
    long steps;
};

__attribute__((noinline)) static cudaGraphExec_t capture_model(const struct server *server) {
    cudaGraph_t graph;
    cudaGraphExec_t model;
    nvtxRangePushA("capture");
    CHECK(cudaStreamBeginCapture(server->stream, cudaStreamCaptureModeThreadLocal));
    launch_many(server->kernels.empty, MODEL_KERNELS, server->stream);
    CHECK(cudaStreamEndCapture(server->stream, &graph));
    nvtxRangePop();
    CHECK(cudaGraphInstantiate(&model, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return model;
}

static struct server start_server(void) {
    struct server server = {.kernels = start_cuda_eagerly()};
    void *weights;
    void *scratch;
    CHECK(cudaMalloc(&weights, WEIGHT_BYTES));
    CHECK(cudaMalloc(&scratch, WEIGHT_BYTES));
    CHECK(cudaFree(scratch));
    server.stream = new_stream();
    server.model = capture_model(&server);
    nvtxRangePushA("serve");
    puts("ready");
    return server;
}

static void decode(struct server *server, long spin_ms) {
    nvtxRangePushEx(&(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                             .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                             .payloadType = NVTX_PAYLOAD_TYPE_INT64,
                                             .payload.llValue = server->steps++,
                                             .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                             .message.ascii = "decode"});
    CHECK(cudaGraphLaunch(server->model, server->stream));
    if (spin_ms) {
        launch(server->kernels.spin, spin_ms * NS_PER_MS, server->stream);
    }
    CHECK(cudaStreamSynchronize(server->stream));
    nvtxRangePop();
}

static void obey(struct server *server, const char *order, long ms) {
    if (strcmp(order, "spike") == 0) {
        decode(server, ms);
    } else if (strcmp(order, "idle") == 0) {
        sleep_ms(ms);
    } else if (strcmp(order, "mark") == 0) {
        nvtxMarkA("timeout");
    } else if (strcmp(order, "fault") == 0) {
        launch(server->kernels.fault, BAD_ADDRESS, server->stream);
        EXPECT(cudaStreamSynchronize(server->stream), cudaErrorIllegalAddress);
        server->model = NULL;
    } else if (strcmp(order, "crash") == 0) {
        CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
        raise(SIGSEGV);
    }
}

static void serve(char **arguments) {
    (void)arguments;
    setvbuf(stdin, NULL, _IONBF, 0);
    struct server server = start_server();
    for (char line[64];;) {
        if (server.model) {
            decode(&server, 0);
        }
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, STEP_PAUSE_MS) != 1) {
            continue;
        }
        if (!fgets(line, sizeof line, stdin)) {
            break;
        }
        char *rest = line;
        const char *order = strsep(&rest, " \n");
        obey(&server, order, rest ? strtol(rest, NULL, 10) : 0);
        printf("%ld\n", server.steps);
    }
    printf("%ld\n", server.steps);
}

struct request {
    const struct server *server;
    const char *novelty;
    long number;
    long replays;
};

static int is_novel(const struct request *request, const char *what) {
    return strstr(request->novelty, what) || strcmp(request->novelty, "all") == 0;
}

static void *answer(void *any) {
    const struct request *request = any;
    const struct server *server = request->server;
    char name[64];
    snprintf(name, sizeof name, "request %ld", is_novel(request, "names") ? request->number : 0);
    nvtxRangePushA(name);
    void *memory = NULL;
    if (is_novel(request, "allocations")) {
        CHECK(cudaMalloc(&memory, 256 + request->number % 65536));
    }
    cudaGraphExec_t model = is_novel(request, "graphs") ? capture_model(server) : server->model;
    for (long i = 0; i < request->replays; i++) {
        CHECK(cudaGraphLaunch(model, server->stream));
    }
    CHECK(cudaStreamSynchronize(server->stream));
    if (model != server->model) {
        CHECK(cudaGraphExecDestroy(model));
    }
    if (memory) {
        CHECK(cudaFree(memory));
    }
    nvtxRangePop();
    return NULL;
}

static void churn(char **arguments) {
    struct server server = start_server();
    struct request request = {&server, arguments[0] ? arguments[0] : "all", 0, 1};
    long count = number(arguments, 1, 1000);
    request.replays = number(arguments, 2, 1);
    for (; request.number < count; request.number++) {
        if (is_novel(&request, "threads")) {
            CHECK(pthread_join(start_thread(answer, &request), NULL));
        } else {
            answer(&request);
        }
    }
    decode(&server, 0);
}

#define PREAMBLE                                                                                  \
    "Keeps 3 MiB allocated, captures a graph of 4 empty kernels in a range named capture, opens " \
    "a range named serve, and prints 'ready'. "

const struct scenario server_scenarios[] = {
    {"server", "", serve,
     PREAMBLE "Until its input ends, replays the graph every 2 ms in a range named decode, whose "
              "payload counts from 0. It obeys each line of input, and then prints the count, as "
              "it does at the end: 'spike MS' is a decode with a spin, 'idle MS' sleeps, 'mark' "
              "sets one named timeout, 'fault' ends the replays, and 'crash' is SIGSEGV."},
    {"churn", "[names,graphs,threads,allocations|all] [REQUESTS=1000] [REPLAYS=1]", churn,
     PREAMBLE "Each request is a range with REPLAYS replays, and has its own of the things named: "
              "a name 'request N', a graph, a thread, an allocation. One decode follows."},
    {0},
};
