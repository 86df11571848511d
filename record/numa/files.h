// Reads the small files and folders of sysfs.
#ifndef GPUPERF_NUMA_FILES_H
#define GPUPERF_NUMA_FILES_H

#include <glob.h>
#include <stdint.h>

#include "gpuperf/memory.h"

// /sys, or what GPUPERF_SYSFS names.
const char *gp_numa_sysfs(void);

// The first line of FOLDER/NAME, which the caller frees; or NULL.
char *gp_line_in(const char *folder, const char *name);
// GP_NULL if the file is missing, or holds a word or a negative number.
int64_t gp_number_in(const char *folder, const char *name);

// The paths under a folder that match, sorted. Release them with globfree.
glob_t gp_paths_in(const char *folder, const char *pattern);

typedef GP_ARRAY(int) gp_numbers;

// Expands a list such as "0-3,8". NULL is empty. The caller frees the items.
gp_numbers gp_expand_list(const char *list);

#endif
