// An SQLite file system of one read-only descriptor. SQLite's own needs a path, which a
// decompressed temporary file does not have; and this one takes no locks and opens nothing else.
#include <stdio.h>
#include <unistd.h>

#include "database.h"

struct file {
    sqlite3_file base;
    struct gp_database *database;
};

static int read_file(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    struct gp_database *database = ((struct file *)file)->database;
    database->bytes_read += size;
    gp_progress_update(&database->progress, database->bytes_read);
    return pread(database->fd, bytes, size, offset) == size ? SQLITE_OK : SQLITE_IOERR_READ;
}

// Told the true size of a cut file, SQLite would refuse even the pages that are there.
static int get_size(sqlite3_file *file, sqlite3_int64 *size) {
    const struct gp_database *database = ((struct file *)file)->database;
    *size = GP_MAX(database->size, database->claimed_size);
    return SQLITE_OK;
}

static int close_file(sqlite3_file *file) {
    (void)file;
    return SQLITE_OK;
}

static int skip_locking(sqlite3_file *file, int level) {
    (void)file;
    (void)level;
    return SQLITE_OK;
}

static int ignore_control(sqlite3_file *file, int operation, void *argument) {
    (void)file;
    (void)operation;
    (void)argument;
    return SQLITE_NOTFOUND;
}

static int get_characteristics(sqlite3_file *file) {
    (void)file;
    return SQLITE_IOCAP_IMMUTABLE;
}

static int open_file(sqlite3_vfs *file_system, const char *name, sqlite3_file *file, int flags,
                     int *granted_flags) {
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xFileSize = get_size,
        .xLock = skip_locking,
        .xUnlock = skip_locking,
        .xFileControl = ignore_control,
        .xDeviceCharacteristics = get_characteristics,
    };
    (void)name;
    if (!(flags & SQLITE_OPEN_MAIN_DB)) {
        file->pMethods = NULL;
        return SQLITE_CANTOPEN;
    }
    *(struct file *)file = (struct file){{&methods}, file_system->pAppData};
    if (granted_flags) {
        *granted_flags = SQLITE_OPEN_READONLY;
    }
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *file_system, const char *name, int room, char *full_name) {
    (void)file_system;
    snprintf(full_name, room, "%s", name);
    return SQLITE_OK;
}

bool gp_register_file_system(struct gp_database *database) {
    const sqlite3_vfs *standard = sqlite3_vfs_find(NULL);
    if (!standard) {
        return false;
    }
    snprintf(database->file_system_name, sizeof database->file_system_name, "gpuperf-%d",
             database->fd);
    database->file_system = *standard;
    database->file_system.zName = database->file_system_name;
    database->file_system.szOsFile = sizeof(struct file);
    database->file_system.pAppData = database;
    database->file_system.xOpen = open_file;
    database->file_system.xFullPathname = keep_name;
    return sqlite3_vfs_register(&database->file_system, false) == SQLITE_OK;
}
