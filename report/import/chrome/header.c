// Reads what a trace says about itself: its devices, its rank, its clock and its settings.
#include "chrome.h"
#include "import/decimal.h"

static const struct {
    const char *key;
    int field;
} device_numbers[] = {
    {"id", GP_FIELD(device, ordinal)},
    {"totalGlobalMem", GP_FIELD(device, memory)},
    {"computeMajor", GP_FIELD(device, compute_major)},
    {"computeMinor", GP_FIELD(device, compute_minor)},
    {"numSms", GP_FIELD(device, sm_count)},
    {"warpSize", GP_FIELD(device, warp_size)},
    {"maxThreadsPerMultiprocessor", GP_FIELD(device, threads_per_sm)},
    {"maxBlocksPerMultiprocessor", GP_FIELD(device, blocks_per_sm)},
    {"regsPerMultiprocessor", GP_FIELD(device, registers_per_sm)},
    {"sharedMemPerMultiprocessor", GP_FIELD(device, shared_per_sm)},
    {"maxThreadsPerBlock", GP_FIELD(device, threads_per_block)},
    {"regsPerBlock", GP_FIELD(device, registers_per_block)},
    {"sharedMemPerBlock", GP_FIELD(device, shared_per_block)},
};

static void take_device_value(struct gp_chrome *chrome, struct gp_chars value) {
    struct gp_header_reader *header = &chrome->header;
    struct gp_chars key = gp_contents(&header->key);
    if (gp_equals(key, "name")) {
        header->device.name = gp_pooled_text(chrome->builder, GP_POOL_NAMES, value);
    }
    for (size_t i = 0; i < GP_COUNT_OF(device_numbers); i++) {
        if (gp_equals(key, device_numbers[i].key)) {
            ((int64_t *)&header->device)[device_numbers[i].field] = gp_parse_integer(value);
        }
    }
}

static void take_device_edge(struct gp_chrome *chrome, enum gp_token_type type) {
    struct gp_header_reader *header = &chrome->header;
    if (type == GP_TOKEN_END) {
        *gp_describe_device(chrome->builder, header->device.ordinal) = header->device;
    } else {
        header->device = GP_ROW(device, .ordinal = header->device_count++);
    }
}

static void take_setting(struct gp_chrome *chrome, struct gp_chars key, struct gp_chars value) {
    struct gp_builder *builder = chrome->builder;
    if (gp_equals(key, "baseTimeNanoseconds")) {
        builder->epoch_ns = gp_parse_scaled(value, 0);
    } else if (gp_equals(key, "rank")) {
        int64_t rank = gp_parse_integer(value);
        builder->rank = rank >= 0 ? rank : GP_NULL;
    } else if (gp_equals(key, "host_name")) {
        builder->recording.host = gp_pooled_text(builder, GP_POOL_NAMES, value);
    } else if (gp_equals(key, "exporter") && gp_equals(value, "gpuperf")) {
        gp_recognise_own(chrome);
    } else if (gp_equals(key, "schemaVersion")) {
        chrome->header.is_kineto = true;
    } else if (!gp_equals(key, "displayTimeUnit")) {
        gp_add_property(builder, key, value);
    }
}

void gp_take_header(struct gp_chrome *chrome, const struct gp_token *token, int depth) {
    struct gp_header_reader *header = &chrome->header;
    struct gp_chars section = gp_contents(&header->section);
    bool is_scalar = token->type == GP_TOKEN_STRING || token->type == GP_TOKEN_NUMBER;
    bool is_device = gp_equals(section, "deviceProperties");
    if (token->type == GP_TOKEN_KEY) {
        gp_assign(depth ? &header->key : &header->section, token->text);
    } else if (is_device && depth == 1) {
        take_device_edge(chrome, token->type);
    } else if (is_scalar && is_device && depth == 2) {
        take_device_value(chrome, token->text);
    } else if (is_scalar && depth == 0) {
        take_setting(chrome, section, token->text);
    } else if (is_scalar && (gp_equals(section, "WARNING") || gp_equals(section, "ERROR"))) {
        gp_heed_log(chrome->builder, token->text);
    } else if (is_scalar && depth == 1 &&
               (gp_equals(section, "distributedInfo") || gp_equals(section, "otherData") ||
                gp_equals(section, "viztracer_metadata"))) {
        take_setting(chrome, gp_contents(&header->key), token->text);
    }
}
