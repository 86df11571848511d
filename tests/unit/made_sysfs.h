// A sysfs tree of a test's own, which $GPUPERF_SYSFS names while the test runs.
#ifndef GPUPERF_TESTS_MADE_SYSFS_H
#define GPUPERF_TESTS_MADE_SYSFS_H

#include <stdio.h>

#include "trace_files.h"

#define PMUS "bus/event_source/devices/"

int make_sysfs(void **state);
int remove_sysfs(void **state);
#define SYSFS_TEST(name) cmocka_unit_test_setup_teardown(name, make_sysfs, remove_sysfs)

// Writes a file of one line, and the folders that it needs.
void put_in_sysfs(const char *folder, const char *name, const char *text);

#endif
