// The parts of a disassembled instruction, such as "@!P0 LDG.E.128 R4, desc[UR4][R2.64]".
#ifndef GPUPERF_SASS_H
#define GPUPERF_SASS_H

#include <string.h>

// Past the predicate, if there is one. The opcode and its modifiers end at the next space.
static inline const char *gp_opcode_start(const char *instruction) {
    size_t predicate = *instruction == '@' ? strcspn(instruction, " ") : 0;
    return instruction + predicate + strspn(instruction + predicate, " ");
}

#endif
