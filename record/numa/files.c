// Reads the small files and folders of sysfs.
#include "files.h"

#include <ctype.h>

#include "../scope.h"
#include "gpuperf/schema.h"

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
