// Where each version of CPython keeps what the frame walker reads, on a 64-bit system.
// tests/cli/test_python_stacks.py checks these against the headers of each version that it finds.
#ifndef GPUPERF_COLLECTOR_PYTHON_LAYOUTS_H
#define GPUPERF_COLLECTOR_PYTHON_LAYOUTS_H

#include <stdbool.h>
#include <stdint.h>

#define PYTHON_VERSIONS "3.9 to 3.14"

#define PYTHON_OBJECT_TYPE 8
#define PYTHON_NEXT_THREAD 8
#define PYTHON_LENGTH 16 // Of a string or bytes.
#define PYTHON_BYTES_CONTENT 32
#define PYTHON_STRING_HASH 24
#define PYTHON_STRING_STATE 32
#define PYTHON_STRING_WIDTH(state) ((state) >> 2 & 7)
#define PYTHON_STRING_IS_COMPACT 0x20
#define PYTHON_STRING_IS_ASCII 0x40
#define PYTHON_FIRST_MARKER_OWNER 3
#define PYTHON_TAG_BITS ((uintptr_t)3) // 3.14 keeps flags in a frame's pointer to its code.

// Offsets in bytes. Those marked "if" are 0 in a version that has no such member.
struct python_layout {
    const char *version;
    // In the thread's state, and the C frame that it may point to.
    int cframe; // if
    int previous_cframe;
    bool is_frame_in_cframe;
    int current_frame;
    // In a frame.
    int previous;
    int code;
    int instruction;      // A pointer into `bytecode`, if there is that, or else an index.
    int instruction_size; // The unit of that index.
    int is_entry;         // if
    int owner;            // if
    // In a code object.
    int name;
    int file;
    int first_line;
    int line_table;
    int code_version;    // if
    int first_traceable; // if
    int bytecode;        // if
    // Where a string's characters begin.
    int ascii;
    int wide;
    // To find a thread's state from outside: in the runtime, an interpreter, and the state.
    int interpreters;
    int next_interpreter;
    int threads;
    int pthread;
    int tid; // if
};

// clang-format off
static const struct python_layout python_layouts[] = {
    {"3.9.", .current_frame = 24,
     .previous = 24, .code = 32, .instruction = 104, .instruction_size = 1,
     .name = 112, .file = 104, .first_line = 40, .line_table = 120,
     .ascii = 48, .wide = 72,
     .interpreters = 32, .threads = 8, .pthread = 176},
    {"3.10.", .cframe = 48, .previous_cframe = 8, .current_frame = 24,
     .previous = 24, .code = 32, .instruction = 96, .instruction_size = 2,
     .name = 112, .file = 104, .first_line = 40, .line_table = 120,
     .ascii = 48, .wide = 72,
     .interpreters = 32, .threads = 8, .pthread = 176},
    {"3.11.", .cframe = 56, .previous_cframe = 16, .is_frame_in_cframe = true, .current_frame = 8,
     .previous = 48, .code = 32, .instruction = 56, .is_entry = 68,
     .name = 128, .file = 112, .first_line = 72, .line_table = 136,
     .first_traceable = 168, .bytecode = 184, .ascii = 48, .wide = 72,
     .interpreters = 40, .threads = 16, .pthread = 152, .tid = 160},
    {"3.12.", .cframe = 56, .previous_cframe = 8, .is_frame_in_cframe = true, .current_frame = 0,
     .previous = 8, .code = 0, .instruction = 56, .owner = 70,
     .name = 128, .file = 112, .first_line = 68, .line_table = 136, .code_version = 92,
     .first_traceable = 176, .bytecode = 192, .ascii = 40, .wide = 56,
     .interpreters = 40, .threads = 72, .pthread = 136, .tid = 144},
    {"3.13.", .current_frame = 72,
     .previous = 8, .code = 0, .instruction = 56, .owner = 70,
     .name = 128, .file = 112, .first_line = 68, .line_table = 136, .code_version = 92,
     .first_traceable = 184, .bytecode = 200, .ascii = 40, .wide = 56,
     .interpreters = 632, .next_interpreter = 7264, .threads = 7344, .pthread = 152, .tid = 160},
    {"3.14.", .current_frame = 72,
     .previous = 8, .code = 0, .instruction = 56, .owner = 74,
     .name = 128, .file = 112, .first_line = 68, .line_table = 136, .code_version = 92,
     .first_traceable = 192, .bytecode = 208, .ascii = 40, .wide = 56,
     .interpreters = 808, .next_interpreter = 7272, .threads = 7344, .pthread = 152, .tid = 160},
};
// clang-format on

#endif
