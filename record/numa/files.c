// Reads the small files and folders of sysfs.
#include "files.h"

#include <ctype.h>

#include "../scope.h"
#include "gpuperf/schema.h"

#define MOST_CPUS 65536

const char *gp_numa_sysfs(void) {
    const char *root = getenv("GPUPERF_SYSFS");
    return root && *root ? root : "/sys";
}

char *gp_line_in(const char *folder, const char *name) {
    char *text = gp_read_text(NULL, "%s/%s", folder, name);
    if (text) {
        text[strcspn(text, "\n")] = '\0';
    }
    return text;
}

int64_t gp_number_in(const char *folder, const char *name) {
    char *text = gp_line_in(folder, name);
    int64_t number = text && isdigit((unsigned char)*text) ? strtoll(text, NULL, 10) : GP_NULL;
    free(text);
    return number;
}

glob_t gp_paths_in(const char *folder, const char *pattern) {
    struct gp_buffer whole = {0};
    for (const char *at = folder; *at; at++) {
        if (strchr("*?[\\", *at)) {
            gp_buffer_append(&whole, "\\", 1);
        }
        gp_buffer_append(&whole, at, 1);
    }
    gp_buffer_append(&whole, "/", 1);
    gp_buffer_append(&whole, pattern, strlen(pattern) + 1);
    glob_t paths = {0};
    glob((char *)whole.bytes, 0, NULL, &paths);
    free(whole.bytes);
    return paths;
}

gp_numbers gp_expand_list(const char *list) {
    gp_numbers numbers = {0};
    while (list && isdigit((unsigned char)*list)) {
        char *end;
        long first = strtol(list, &end, 10);
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        for (long number = first; number <= last && number < MOST_CPUS; number++) {
            GP_PUSH(numbers, (int)number);
        }
        list = *end == ',' ? end + 1 : NULL;
    }
    return numbers;
}
