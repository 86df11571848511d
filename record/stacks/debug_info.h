// Finds lines and inlined functions in a file's DWARF.
#ifndef GPUPERF_RECORD_DEBUG_INFO_H
#define GPUPERF_RECORD_DEBUG_INFO_H

#include <elfutils/libdwfl.h>

#include "spans.h"
#include "symbols.h"

struct gp_debug_unit;

// All zeros knows nothing.
struct gp_debug_info {
    Dwarf *dwarf;
    Dwarf_Addr bias;
    gp_spans unit_spans;
    GP_ARRAY(struct gp_debug_unit) units;
};

// A find_debuginfo for libdwfl that looks by build id and by debuglink, and asks no server.
int gp_find_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                       const char *path, const char *link, GElf_Word link_crc, char **found_path);

void gp_debug_info_open(struct gp_debug_info *info, Dwfl_Module *module);
// Appends at least one frame, as gp_symbols_frames describes. Functions are not yet demangled.
void gp_debug_info_frames(struct gp_debug_info *info, uint64_t address, gp_source_frames *frames);
void gp_debug_info_close(struct gp_debug_info *info);

#endif
