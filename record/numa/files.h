// Reads the small files and folders of sysfs.
#ifndef GPUPERF_NUMA_FILES_H
#define GPUPERF_NUMA_FILES_H

#include <glob.h>
#include <stdint.h>

#include "../perf/pmu.h"

// The first line of FOLDER/NAME, which the caller frees; or NULL.
char *gp_line_in(const char *folder, const char *name);
// GP_NULL if the file is missing, or holds a word or a negative number.
int64_t gp_number_in(const char *folder, const char *name);

// The paths under a folder that match, sorted. Release them with globfree.
glob_t gp_paths_in(const char *folder, const char *pattern);

#endif
