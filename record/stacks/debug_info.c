// Indexes a file's units by address, and a unit's functions when it is first needed. libdw's own
// searches read a whole unit for each address, and miss those that clang wrote.
#include "debug_info.h"

#include <dwarf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

struct gp_debug_unit {
    Dwarf_Die die;
    bool is_indexed;
    gp_spans functions; // Their values are offsets of DIEs.
};

static bool has_crc(int fd, GElf_Word expected) {
    unsigned char block[1 << 16];
    uLong crc = 0;
    ssize_t size;
    for (off_t at = 0; (size = pread(fd, block, sizeof block, at)) > 0; at += size) {
        crc = crc32(crc, block, size);
    }
    return crc == expected;
}

int gp_find_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                       const char *path, const char *link, GElf_Word link_crc, char **found_path) {
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    int fd = dwfl_build_id_find_debuginfo(module, user_data, name, base, path, link, link_crc,
                                          found_path);
    for (size_t i = 0; fd < 0 && path && link && i < GP_COUNT_OF(places); i++) {
        int folder_length = (int)(basename(path) - path);
        char *candidate =
            gp_format("%s%.*s%s%s", places[i][0], folder_length, path, places[i][1], link);
        fd = open(candidate, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0 && has_crc(fd, link_crc)) {
            *found_path = candidate;
            break;
        }
        if (fd >= 0) {
            close(fd);
        }
        fd = -1;
        free(candidate);
    }
    return fd;
}

// The linker leaves the code that it discards at address 0.
static void add_spans(gp_spans *spans, Dwarf_Die *die, uint64_t value) {
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        if (start && start < end) {
            GP_PUSH(*spans, (struct gp_span){start, end, value});
        }
    }
}

void gp_debug_info_open(struct gp_debug_info *info, Dwfl_Module *module) {
    info->dwarf = dwfl_module_getdwarf(module, &info->bias);
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (info->dwarf && dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
        add_spans(&info->unit_spans, &die, info->units.count);
        GP_PUSH(info->units, (struct gp_debug_unit){.die = die});
    }
    gp_spans_sort(&info->unit_spans);
}

void gp_debug_info_close(struct gp_debug_info *info) {
    for (size_t i = 0; i < info->units.count; i++) {
        free(info->units.items[i].functions.items);
    }
    free(info->units.items);
    free(info->unit_spans.items);
}

static int index_function(Dwarf_Die *function, void *spans) {
    add_spans(spans, function, dwarf_dieoffset(function));
    return DWARF_CB_OK;
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static char *function_name(Dwarf_Die *die) {
    const char *name = text_of(die, DW_AT_linkage_name);
    name = name ? name : text_of(die, DW_AT_MIPS_linkage_name);
    name = name ? name : text_of(die, DW_AT_name);
    return name ? gp_format("%s", name) : NULL;
}

static char *source_path(Dwarf_Die *unit, const char *file) {
    if (!file) {
        return NULL;
    }
    const char *folder = *file == '/' ? NULL : text_of(unit, DW_AT_comp_dir);
    char *path =
        folder && *folder == '/' ? gp_format("%s/%s", folder, file) : gp_format("%s", file);
    char *plain = *path == '/' && strstr(path, "./") ? realpath(path, NULL) : NULL;
    if (plain) {
        free(path);
    }
    return plain ? plain : path;
}

// Appends the functions inlined in `scope` at the address, innermost first. Each frame's place is
// in `next`, which then becomes the place that the function was called from.
static void add_inlined(Dwarf_Die *unit, Dwarf_Die *scope, Dwarf_Addr address,
                        struct gp_source_frame *next, gp_source_frames *frames) {
    Dwarf_Die child;
    int status = dwarf_child(scope, &child);
    while (status == 0 &&
           (dwarf_tag(&child) == DW_TAG_subprogram || dwarf_haspc(&child, address) != 1)) {
        status = dwarf_siblingof(&child, &child);
    }
    if (status != 0) {
        return;
    }
    add_inlined(unit, &child, address, next, frames);
    if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
        next->function = function_name(&child);
        next->is_inlined = true;
        GP_PUSH(*frames, *next);
        Dwarf_Files *files = NULL;
        dwarf_getsrcfiles(unit, &files, NULL);
        const char *file = dwarf_filesrc(files, number_of(&child, DW_AT_call_file), NULL, NULL);
        *next = (struct gp_source_frame){.file = source_path(unit, file),
                                         .line = (int)number_of(&child, DW_AT_call_line)};
    }
}

void gp_debug_info_frames(struct gp_debug_info *info, uint64_t address, gp_source_frames *frames) {
    struct gp_source_frame frame = {0};
    address -= info->bias;
    const struct gp_span *span = gp_spans_find(&info->unit_spans, address);
    if (span) {
        struct gp_debug_unit *unit = &info->units.items[span->value];
        if (!unit->is_indexed) {
            unit->is_indexed = true;
            dwarf_getfuncs(&unit->die, index_function, &unit->functions, 0);
            gp_spans_sort(&unit->functions);
        }
        Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
        dwarf_lineno(line, &frame.line);
        frame.file = source_path(&unit->die, dwarf_linesrc(line, NULL, NULL));
        span = gp_spans_find(&unit->functions, address);
        Dwarf_Die function;
        if (span && dwarf_offdie(info->dwarf, span->value, &function)) {
            add_inlined(&unit->die, &function, address, &frame, frames);
            frame.function = function_name(&function);
        }
    }
    GP_PUSH(*frames, frame);
}
