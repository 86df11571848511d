// Makes and removes the files.
#include "made_sysfs.h"

#include <ftw.h>
#include <sys/stat.h>

#include "record/perf/pmu.h"

int make_sysfs(void **state) {
    (void)state;
    char *root = gp_format("%s/sysfs-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    assert_non_null(mkdtemp(root));
    setenv("GPUPERF_SYSFS", root, true);
    free(root);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int remove_sysfs(void **state) {
    (void)state;
    return nftw(gp_sysfs(), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void put_in_sysfs(const char *folder, const char *name, const char *text) {
    char *path = gp_format("%s/%s/%s", gp_sysfs(), folder, name);
    for (char *slash = path + strlen(gp_sysfs()); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0755);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
    free(path);
}
