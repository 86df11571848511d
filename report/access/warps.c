// Expands runs into 32 addresses, and writes those.
#include "access/warps.h"

#include <inttypes.h>

#include "access/totals.h"
#include "gpuperf/text.h"
#include "output/escape.h"

// Far more than a recorder writes.
#define MOST_WARPS_IN_A_ROW (1 << 20)

// After a damaged chunk, it may not.
static bool follows(const struct gp_warp_access_row *run, const struct gp_warp_access_row *before) {
    return before->continues == 1 && !(run->mask & before->mask) &&
           memcmp(run, before, offsetof(struct gp_warp_access_row, mask)) == 0;
}

void gp_warp_add_run(struct gp_warp *warp, const struct gp_event *run) {
    const struct gp_warp_access_row *row = (const struct gp_warp_access_row *)run->fields;
    uint32_t lanes = row->address == GP_NULL || row->stride == GP_NULL ? 0 : (uint32_t)row->mask;
    int64_t earlier = follows(row, &warp->row) ? warp->row.mask : 0;
    for (uint32_t left = lanes; left; left &= left - 1) {
        int lane = __builtin_ctz(left);
        warp->addresses[lane] =
            (uint64_t)row->address + (uint64_t)row->stride * (lane - __builtin_ctz(lanes));
    }
    warp->row = *row;
    warp->row.mask = earlier | lanes;
    warp->event = *run;
    warp->event.fields = (const int64_t *)&warp->row;
    warp->given_count = 0;
    warp->row.warps = row->warps <= MOST_WARPS_IN_A_ROW && row->warp >= 0 ? row->warps : 0;
}

const struct gp_event *gp_warp_next(struct gp_warp *warp) {
    if (!gp_warp_is_ready(warp)) {
        return NULL;
    }
    warp->given_count++;
    return &warp->event;
}

enum computed {
    BLOCK,
    WARP,
    OPCODE,
    ADDRESSES
};

static struct gp_event_column computed(const char *name, enum computed which) {
    // `field` is one that is always known, so that the column is always shown.
    struct gp_event_column column = {.type = GP_TYPE_BLOB, .field = GP_FIELD(warp_access, mask)};
    column.steps[0].field = which;
    snprintf(column.name, sizeof column.name, "%s", name);
    return column;
}

void gp_warp_change_columns(gp_event_columns *columns) {
    int launch = gp_event_column_named(columns, "launch");
    int file = gp_event_column_named(columns, "file");
    int count = gp_event_column_named(columns, "mask") + 1 - file;
    columns->items[gp_event_column_named(columns, "instruction")] = computed("opcode", OPCODE);
    columns->items[launch + 1] = computed("block", BLOCK);
    columns->items[launch + 2] = computed("warp", WARP);
    memmove(columns->items + launch + 3, columns->items + file, count * sizeof *columns->items);
    columns->count = launch + 3 + count;
    GP_PUSH(*columns, computed("addresses", ADDRESSES));
}

// Takes the lowest digit off a number whose digits have mixed bases. GP_NULL if the base is
// unknown.
static int64_t take_digit(uint64_t *number, uint64_t base) {
    if (!base || base > UINT32_MAX) {
        return GP_NULL;
    }
    int64_t digit = (int64_t)(*number % base);
    *number /= base;
    return digit;
}

static void put_place(const struct gp_warp *warp, const struct gp_trace *trace, enum computed which,
                      enum gp_format format, struct gp_output *output) {
    const struct gp_shape_row *shape = GP_GET(trace, shape, warp->row.shape);
    uint64_t threads = (uint64_t)shape->block_x * shape->block_y * shape->block_z;
    uint64_t number = (uint64_t)warp->row.warp + warp->given_count - 1;
    int64_t within = take_digit(&number, (threads + GP_WARP_LANES - 1) / GP_WARP_LANES);
    int64_t x = take_digit(&number, shape->grid_x);
    int64_t y = take_digit(&number, shape->grid_y);
    if (within == GP_NULL || x == GP_NULL || y == GP_NULL) {
        gp_put_string(output, format == GP_FORMAT_JSON ? "null" : "-");
    } else if (which == WARP) {
        gp_put_integer(output, within);
    } else if (format == GP_FORMAT_JSON) {
        gp_put_format(output, "[%" PRId64 ", %" PRId64 ", %" PRIu64 "]", x, y, number);
    } else {
        char gap = format == GP_FORMAT_CSV ? ' ' : ',';
        gp_put_format(output, "%" PRId64 "%c%" PRId64 "%c%" PRIu64, x, gap, y, gap, number);
    }
}

static void put_addresses(const struct gp_warp *warp, enum gp_format format,
                          struct gp_output *output) {
    bool is_json = format == GP_FORMAT_JSON;
    for (int lane = 0; lane < GP_WARP_LANES; lane++) {
        uint64_t address =
            warp->addresses[lane] + (uint64_t)warp->row.warp_stride * (warp->given_count - 1);
        gp_put_string(output, is_json ? (lane ? ", " : "[") : (lane ? " " : ""));
        if (!(warp->row.mask >> lane & 1)) {
            gp_put_string(output, is_json ? "null" : "-");
        } else if (is_json) {
            gp_put_integer(output, (int64_t)address);
        } else {
            gp_put_format(output, "0x%" PRIx64, address);
        }
    }
    gp_put_string(output, is_json ? "]" : "");
}

static void put_opcode(const struct gp_warp_access_row *row, const struct gp_trace *trace,
                       enum gp_format format, struct gp_output *output) {
    char *opcode = gp_access_opcode(trace, row->instruction, row->space, row->operation);
    if (format == GP_FORMAT_TABLE) {
        char *printable = gp_printable(opcode);
        gp_put_string(output, printable);
        free(printable);
    } else {
        (format == GP_FORMAT_JSON ? gp_put_json_string : gp_put_csv_field)(output, opcode,
                                                                           strlen(opcode));
    }
    free(opcode);
}

void gp_warp_put_column(const struct gp_warp *warp, const struct gp_trace *trace,
                        const struct gp_event_column *column, enum gp_format format,
                        struct gp_output *output) {
    enum computed which = column->steps[0].field;
    if (which == ADDRESSES) {
        put_addresses(warp, format, output);
    } else if (which == OPCODE) {
        put_opcode(&warp->row, trace, format, output);
    } else {
        put_place(warp, trace, which, format, output);
    }
}
