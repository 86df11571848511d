// Which ranges a name given to --step stands for. The collector and the reports must agree.
#ifndef GPUPERF_STEP_NAMES_H
#define GPUPERF_STEP_NAMES_H

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

// `name` is a glob, and "step" also stands for "step 7", "step#7" and "step_7".
static inline bool gp_matches_step_name(const char *name, const char *text) {
    size_t size = strlen(name);
    if (strncmp(name, text, size) == 0) {
        const char *digits = text + size + strspn(text + size, " #_-:=");
        size_t count = strspn(digits, "0123456789");
        if (!text[size] || (count && !digits[count])) {
            return true;
        }
    }
    return fnmatch(name, text, 0) == 0;
}

#endif
