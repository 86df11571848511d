// Only stored columns of ordinary tables are read: a view, a virtual table or a generated column
// would run whatever SQL the file's author chose.
#include "database.h"

#include <endian.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpuperf/schema.h"

#define MOST_COLUMNS 40
#define MOST_TABLES 4096

static void note_failure(struct gp_database *database, const char *table, const char *cause) {
    if (!database->failure.message[0]) {
        gp_fail(&database->failure, "%s, in the table %s", cause, table);
    }
}

// The offsets are those of SQLite's file format.
static int64_t claimed_size_of(int fd) {
    uint16_t page_size;
    uint32_t page_count;
    if (pread(fd, &page_size, sizeof page_size, 16) != sizeof page_size ||
        pread(fd, &page_count, sizeof page_count, 28) != sizeof page_count) {
        return 0;
    }
    return (int64_t)be32toh(page_count) * (be16toh(page_size) == 1 ? 65536 : be16toh(page_size));
}

static sqlite3_stmt *prepare(struct gp_database *database, const char *sql) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    return statement;
}

static struct gp_chars text_at(sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return (struct gp_chars){text, sqlite3_column_bytes(statement, column)};
}

static bool list_tables(struct gp_database *database) {
    sqlite3_stmt *query =
        prepare(database, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
    int status = SQLITE_ERROR;
    for (int i = 0; query && i < MOST_TABLES && (status = sqlite3_step(query)) == SQLITE_ROW; i++) {
        struct gp_chars name = text_at(query, 0);
        gp_intern(&database->tables, name.bytes, name.size);
    }
    if (status != SQLITE_DONE) {
        gp_fail(&database->failure, "%s",
                status == SQLITE_ROW ? "it has more tables than the limit of 4,096"
                                     : sqlite3_errmsg(database->connection));
    }
    sqlite3_finalize(query);
    return status == SQLITE_DONE;
}

static bool has_column(struct gp_database *database, const char *table, const char *column,
                       size_t size) {
    sqlite3_stmt *query = prepare(database, "SELECT 1 FROM pragma_table_info(?) WHERE name = ?");
    if (!query) {
        return false;
    }
    sqlite3_bind_text(query, 1, table, -1, SQLITE_STATIC);
    sqlite3_bind_text(query, 2, column, (int)size, SQLITE_STATIC);
    bool is_there = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return is_there;
}

bool gp_database_open(struct gp_database *database, int fd) {
    struct stat status;
    *database = (struct gp_database){
        .fd = fd,
        .size = fstat(fd, &status) == 0 ? status.st_size : 0,
        .claimed_size = claimed_size_of(fd),
    };
    database->progress = gp_progress_start("Importing", database->size);
    if (!gp_register_file_system(database) ||
        sqlite3_open_v2("trace", &database->connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        database->file_system_name) != SQLITE_OK) {
        return gp_fail(&database->failure, "%s", sqlite3_errmsg(database->connection));
    }
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_limit(database->connection, SQLITE_LIMIT_LENGTH, GP_LONGEST_STRING);
    sqlite3_exec(database->connection, "PRAGMA cell_size_check = ON; PRAGMA cache_size = -8192",
                 NULL, NULL, NULL);
    if (!list_tables(database)) {
        return false;
    }
    if (gp_database_has(database, "StringIds") &&
        has_column(database, "StringIds", "id", strlen("id")) &&
        has_column(database, "StringIds", "value", strlen("value"))) {
        database->string_query = prepare(database, "SELECT value FROM StringIds WHERE id = ?");
    }
    return true;
}

void gp_database_close(struct gp_database *database) {
    sqlite3_finalize(database->string_query);
    sqlite3_close(database->connection);
    sqlite3_vfs_unregister(&database->file_system);
    gp_progress_finish(&database->progress);
    gp_interner_free(&database->tables);
    gp_map_free(&database->is_visited);
    close(database->fd);
}

bool gp_database_has(const struct gp_database *database, const char *table) {
    return gp_interner_find(&database->tables, table, strlen(table)) >= 0;
}

int64_t gp_database_count(struct gp_database *database, const char *table) {
    char *sql = sqlite3_mprintf("SELECT count(*) FROM \"%w\"", table);
    sqlite3_stmt *query = prepare(database, sql);
    int64_t count =
        query && sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : -1;
    sqlite3_finalize(query);
    sqlite3_free(sql);
    return count;
}

// Both the table and the columns are this program's own words, never the file's.
static sqlite3_stmt *select_columns(struct gp_database *database, const char *table,
                                    const char *columns) {
    sqlite3_str *text = sqlite3_str_new(database->connection);
    for (const char *column = columns; *column;) {
        size_t size = strcspn(column, ", ");
        sqlite3_str_appendall(text, column == columns ? "SELECT " : ", ");
        if (has_column(database, table, column, size)) {
            sqlite3_str_appendf(text, "[%.*s]", (int)size, column);
        } else {
            sqlite3_str_appendall(text, "NULL");
        }
        column += size + strspn(column + size, ", ");
    }
    sqlite3_str_appendf(text, " FROM [%s]", table);
    char *sql = sqlite3_str_finish(text);
    sqlite3_stmt *query = prepare(database, sql);
    sqlite3_free(sql);
    return query;
}

// A column that is declared REAL holds even whole numbers as reals.
static int64_t integer_of(sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_int64(value) : GP_NULL;
}

void gp_database_read(struct gp_database *database, const char *table, const char *columns,
                      gp_row_visitor *visit, void *context) {
    int64_t position = gp_interner_find(&database->tables, table, strlen(table));
    if (position < 0) {
        return;
    }
    gp_map_set(&database->is_visited, position, true);
    sqlite3_stmt *query = database->query = select_columns(database, table, columns);
    int column_count = GP_MIN(sqlite3_column_count(query), MOST_COLUMNS);
    int status = SQLITE_ERROR;
    // Pages that point to one another could yield more rows than the file has bytes.
    for (int64_t i = 0; query && i < database->size && (status = sqlite3_step(query)) == SQLITE_ROW;
         i++) {
        int64_t row[MOST_COLUMNS];
        for (int column = 0; column < column_count; column++) {
            row[column] = integer_of(sqlite3_column_value(query, column));
        }
        visit(context, row);
    }
    if (status != SQLITE_DONE) {
        note_failure(database, table,
                     sqlite3_errstr(status == SQLITE_ROW ? SQLITE_CORRUPT : status));
    }
    sqlite3_finalize(query);
    database->query = NULL;
}

struct gp_chars gp_column_text(struct gp_database *database, const void *row,
                               const int64_t *member) {
    return text_at(database->query, (int)(member - (const int64_t *)row));
}

int64_t gp_column_real(struct gp_database *database, const void *row, const int64_t *member) {
    int column = (int)(member - (const int64_t *)row);
    return gp_from_real(sqlite3_column_double(database->query, column));
}

struct gp_chars gp_database_string(struct gp_database *database, int64_t id) {
    sqlite3_stmt *query = database->string_query;
    if (!query || id == GP_NULL) {
        return (struct gp_chars){0};
    }
    sqlite3_reset(query);
    sqlite3_bind_int64(query, 1, id);
    int status = sqlite3_step(query);
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        note_failure(database, "StringIds", sqlite3_errstr(status));
    }
    return status == SQLITE_ROW ? text_at(query, 0) : (struct gp_chars){0};
}
