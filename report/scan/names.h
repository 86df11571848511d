// The parts of a demangled C++ function name.
#ifndef GPUPERF_REPORT_NAMES_H
#define GPUPERF_REPORT_NAMES_H

// Each points into the name, and its part runs to the next:
//
//     void ops::scale<int>(int*)
//          ^    ^    ^    ^
//      scope base templates parameters
//
// A name of any other form is all base.
struct gp_name_parts {
    const char *scope;
    const char *base;
    const char *templates;
    const char *parameters;
};

struct gp_name_parts gp_split_name(const char *name);

#endif
