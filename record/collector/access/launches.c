// Gives each launch its turn: chooses it or not, waits for it, and sends what it did.
#include <stdlib.h>
#include <unistd.h>

#include "access.h"

static bool has_turn(const struct access *access) {
    return access->turn_holder == gettid();
}

static void take_turn(struct access *access) {
    pthread_mutex_lock(&access->turn_lock);
    access->turn_holder = gettid();
}

static void give_turn(struct access *access) {
    free(access->turn.launches);
    free(access->turn.allocations);
    access->turn = (struct turn){0};
    access->turn_holder = 0;
    pthread_mutex_unlock(&access->turn_lock);
}

static bool is_finished(void) {
    return choice_is_over() || !link_is_open();
}

static bool is_chosen(const Sanitizer_LaunchData *data) {
    steering_catch_up();
    return !is_finished() && windows_are_open() && data->functionName &&
           choice_matches(data->functionName) && choice_takes_next();
}

static struct chosen_launch *add_launch(struct turn *turn) {
    if (turn->launch_count == turn->launch_capacity && turn->launch_count < MOST_RING_LAUNCHES) {
        size_t capacity = turn->launch_capacity ? 2 * turn->launch_capacity : 1;
        struct chosen_launch *grown = realloc(turn->launches, capacity * sizeof *grown);
        turn->launches = grown ? grown : turn->launches;
        turn->launch_capacity = grown ? capacity : turn->launch_capacity;
    }
    return turn->launch_count < turn->launch_capacity ? &turn->launches[turn->launch_count] : NULL;
}

static struct gp_access_launch_message describe(struct access *access, const struct module *module,
                                                const Sanitizer_LaunchData *data) {
    bool has_clusters = data->clusterDim_x * data->clusterDim_y * data->clusterDim_z > 1;
    return (struct gp_access_launch_message){
        .time_ns = gp_now_ns(),
        .number = access->launch_count + 1,
        .cubin = module->cubin_id,
        .module = module->number,
        .tid = gettid(),
        .context = module->context->id,
        .stream = access->turn.stream_id,
        .shape = {.grid = {data->gridDim_x, data->gridDim_y, data->gridDim_z},
                  .block = {data->blockDim_x, data->blockDim_y, data->blockDim_z},
                  .cluster = {has_clusters * data->clusterDim_x, has_clusters * data->clusterDim_y,
                              has_clusters * data->clusterDim_z},
                  .registers = GP_NO_ID,
                  .static_shared = GP_NO_ID,
                  .dynamic_shared = GP_NO_ID,
                  .local = GP_NO_ID},
    };
}

// Calls no CUDA. NULL, with the loss counted, if the launch cannot be looked at.
static struct chosen_launch *inspect(struct access *access, struct module *module,
                                     const Sanitizer_LaunchData *data) {
    struct turn *turn = &access->turn;
    struct chosen_launch *launch =
        module->is_patched && module->context == turn->context ? add_launch(turn) : NULL;
    if (launch) {
        patching_send_cubin(module);
        *launch = (struct chosen_launch){describe(access, module, data), data->function, NULL, 0};
    }
    if (!launch ||
        !access_check(access,
                      access->sanitizer.GetFunctionPcAndSize(data->module, data->functionName,
                                                             &launch->message.address,
                                                             &launch->message.size),
                      "finding a kernel's address") ||
        !drainer_start(access) || !probes_create(access, launch)) {
        link_count_loss(GP_LOSS_LAUNCH_UNSEEN, 1);
        return NULL;
    }
    turn->launch_count++;
    access->launch_count++;
    courier_send(GP_OUTGOING(launch->message, .text = data->functionName));
    return launch;
}

static void read_attributes(struct access *access, struct chosen_launch *launch) {
    struct gp_launch_shape *shape = &launch->message.shape;
    const struct {
        CUfunction_attribute attribute;
        uint32_t *value;
    } wanted[] = {{CU_FUNC_ATTRIBUTE_NUM_REGS, &shape->registers},
                  {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &shape->static_shared}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        int value;
        if (!access->driver.FuncGetAttribute(&value, wanted[i].attribute, launch->function)) {
            *wanted[i].value = value;
        }
    }
}

static void point_at(struct access *access, const Sanitizer_LaunchData *data, struct probe *probe) {
    access_check(access,
                 access->sanitizer.SetLaunchCallbackData(data->hLaunch, data->function,
                                                         data->hStream, probe),
                 "giving a kernel its probe");
}

static void finish_turn(struct access *access) {
    struct turn *turn = &access->turn;
    bool has_run = !turn->must_wait || !access->sanitizer.StreamSynchronize(turn->stream);
    int64_t made = has_run ? 0 : -1;
    for (size_t i = 0; has_run && i < turn->launch_count; i++) {
        int64_t count = probes_collect(access, &turn->launches[i]);
        made = count < 0 || made < 0 ? -1 : made + count;
    }
    drainer_finish(access, made);
    for (size_t i = 0; i < turn->launch_count; i++) {
        struct gp_access_launch_message *message = &turn->launches[i].message;
        message->state = has_run ? GP_LAUNCH_ENDED : GP_LAUNCH_FAILED;
        courier_send(GP_OUTGOING(*message));
    }
    if (turn->context) {
        probes_end_turn(access);
    }
    give_turn(access);
}

// Both of the default streams are given as NULL.
static CUstream stream_of(struct access *access, const Sanitizer_LaunchData *data) {
    Sanitizer_StreamHandle legacy = NULL;
    bool is_per_thread = !data->stream &&
                         !access->sanitizer.GetStreamHandle(data->context, NULL, &legacy) &&
                         legacy != data->hStream;
    return is_per_thread ? CU_STREAM_PER_THREAD : data->stream;
}

void launches_on_begin(struct access *access, const Sanitizer_LaunchData *data) {
    if (has_turn(access) || !patching_module(access, data->module)) {
        return;
    }
    take_turn(access);
    struct turn *turn = &access->turn;
    struct module *module = patching_module(access, data->module); // It may have been retired.
    struct chosen_launch *launch = NULL;
    turn->stream = data->hStream;
    turn->must_wait = module && !is_finished();
    if (module && is_chosen(data)) {
        turn->context = module->context;
        resources_describe(access, turn->context);
        turn->stream_id = resources_stream_id(access, stream_of(access, data));
        patching_prepare(access, module);
        launch = inspect(access, module, data);
    }
    if (launch) {
        read_attributes(access, launch);
    }
    if (module && module->is_patched) {
        point_at(access, data, launch ? launch->probe : NULL);
    }
    if (module && !turn->must_wait) {
        patching_retire(access, module);
    }
}

void launches_on_end(struct access *access) {
    if (has_turn(access) && !access->turn.is_graph) {
        finish_turn(access);
    }
}

void launches_on_graph_building(struct access *access) {
    if (!has_turn(access)) {
        take_turn(access);
        patching_prepare_for_graphs(access, false);
        give_turn(access);
    }
}

void launches_on_graph_call(struct access *access, const Sanitizer_CallbackData *data,
                            bool is_per_thread) {
    struct turn *turn = &access->turn;
    if (data->callbackSite == SANITIZER_API_ENTER && !has_turn(access) && !is_finished()) {
        CUstream stream = ((const cuGraphLaunch_params *)data->functionParams)->hStream;
        take_turn(access);
        turn->is_graph = true;
        turn->stream_id =
            resources_stream_id(access, !stream && is_per_thread ? CU_STREAM_PER_THREAD : stream);
        turn->context = resources_context(access, data->context);
        if (turn->context) {
            resources_describe(access, turn->context);
        }
        patching_prepare_for_graphs(access, true);
    } else if (data->callbackSite == SANITIZER_API_EXIT && has_turn(access)) {
        for (size_t i = 0; i < turn->launch_count; i++) {
            read_attributes(access, &turn->launches[i]);
        }
        finish_turn(access);
    }
}

// Whatever is given to a graph's last node, all its nodes get.
void launches_on_node(struct access *access, const Sanitizer_GraphNodeLaunchData *node) {
    const Sanitizer_LaunchData *data = &node->launchData;
    if (node->nodeType != CU_GRAPH_NODE_TYPE_KERNEL || node->isGraphUpload) {
        return;
    }
    struct turn *turn = has_turn(access) ? &access->turn : NULL;
    struct module *module = patching_module(access, data->module);
    if (module && turn && turn->context && turn->context->handle == data->apiContext &&
        !turn->root) {
        turn->stream = data->hApiStream;
        turn->root = probes_create_root(access);
    }
    struct probe *root =
        turn && turn->root && turn->context->handle == data->context ? turn->root : NULL;
    struct chosen_launch *launch = NULL;
    if (module && is_chosen(data)) {
        launch = root ? inspect(access, module, data) : NULL;
        link_count_loss(GP_LOSS_LAUNCH_UNSEEN, !root);
    }
    if (module && root) {
        turn->must_wait = true;
        probes_enrol(access, data->gridId, launch ? (uintptr_t)launch->probe : NOT_CHOSEN);
    }
    if (module || root) {
        point_at(access, data, root);
    }
}
