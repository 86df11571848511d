// The SQLite export. Each kind is a view over a table KIND_rows, whose texts are ids in `strings`,
// so that a long name is stored once. SQL is built from the schema alone; values are always bound.
#include <sqlite3.h>

#include "export/table.h"
#include "output/escape.h"

struct database {
    sqlite3 *connection;
    struct gp_export *job;
    bool *is_text_used; // By id.
    struct gp_output sql;
};

// Each of these two takes the statement that has been built in `sql`.
static bool execute(struct database *database) {
    gp_put_char(&database->sql, '\0');
    database->sql.size = 0;
    return sqlite3_exec(database->connection, database->sql.start, NULL, NULL, NULL) == SQLITE_OK;
}

static sqlite3_stmt *prepare(struct database *database) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->connection, database->sql.start, (int)database->sql.size,
                       &statement, NULL);
    database->sql.size = 0;
    return statement;
}

static bool step(sqlite3_stmt *statement) {
    sqlite3_step(statement);
    return sqlite3_reset(statement) == SQLITE_OK;
}

static bool create_table(struct database *database, const struct gp_kind_table *table) {
    struct gp_output *sql = &database->sql;
    const char *kind = gp_kinds[table->kind].name;
    gp_put_format(sql, "CREATE TABLE %s_rows (", kind);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct gp_event_column *column = &table->columns.items[i];
        gp_put_format(sql, "%s\"%s\" %s%s", i ? ", " : "", column->name,
                      column->type == GP_TYPE_REAL ? "REAL" : "INTEGER",
                      column->type == GP_TYPE_TEXT ? " REFERENCES strings" : "");
    }
    gp_put_format(sql, "); CREATE VIEW \"%s\" AS SELECT ", kind);
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *name = table->columns.items[i].name;
        gp_put_string(sql, i ? ", " : "");
        if (table->columns.items[i].type == GP_TYPE_TEXT) {
            gp_put_format(sql, "(SELECT text FROM strings WHERE strings.id = r.\"%s\") AS ", name);
        }
        gp_put_format(sql, "\"%s\"", name);
    }
    gp_put_format(sql, " FROM %s_rows AS r", kind);
    return execute(database);
}

// A binding lasts from row to row, and most columns seldom change.
static void bind_changes(struct database *database, sqlite3_stmt *insert,
                         const struct gp_kind_table *table, int64_t *bound) {
    for (size_t i = 0; i < table->columns.count; i++) {
        int64_t value = table->values[i];
        if (value == bound[i]) {
            continue;
        }
        bound[i] = value;
        enum gp_type type = table->columns.items[i].type;
        if (value == GP_NULL) {
            sqlite3_bind_null(insert, (int)i + 1);
        } else if (type == GP_TYPE_REAL) {
            sqlite3_bind_double(insert, (int)i + 1, gp_to_real(value));
        } else {
            sqlite3_bind_int64(insert, (int)i + 1, value);
            if (type == GP_TYPE_TEXT) {
                database->is_text_used[value] = true;
            }
        }
    }
}

static bool insert_rows(struct database *database, struct gp_kind_table *table) {
    int64_t *bound = gp_allocate(table->columns.count, sizeof *bound);
    gp_put_format(&database->sql, "INSERT INTO %s_rows VALUES (", gp_kinds[table->kind].name);
    for (size_t i = 0; i < table->columns.count; i++) {
        gp_put_string(&database->sql, i + 1 < table->columns.count ? "?, " : "?)");
        bound[i] = GP_NULL;
    }
    sqlite3_stmt *insert = prepare(database);
    bool is_written = insert;
    while (is_written && gp_kind_table_next(table)) {
        bind_changes(database, insert, table, bound);
        is_written = step(insert);
    }
    sqlite3_finalize(insert);
    free(bound);
    return is_written;
}

static bool insert_texts(struct database *database) {
    const struct gp_trace *trace = database->job->trace;
    gp_put_string(&database->sql, "INSERT INTO strings VALUES (?, ?)");
    sqlite3_stmt *insert = prepare(database);
    struct gp_output text = {0};
    bool is_written = insert;
    for (int64_t id = 0; is_written && id < (int64_t)gp_trace_count(trace, GP_STRING); id++) {
        if (database->is_text_used[id]) {
            text.size = 0;
            gp_put_utf8(&text, gp_trace_text(trace, id), gp_trace_text_size(trace, id));
            sqlite3_bind_int64(insert, 1, id);
            sqlite3_bind_text(insert, 2, text.start, (int)text.size, SQLITE_STATIC);
            is_written = step(insert);
        }
    }
    sqlite3_finalize(insert);
    gp_output_close(&text);
    return is_written;
}

static bool fill(struct database *database) {
    // A database that fails is deleted, so it needs no journal.
    gp_put_string(&database->sql, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                                  "PRAGMA synchronous = OFF; BEGIN;"
                                  "CREATE TABLE strings (id INTEGER PRIMARY KEY, text TEXT)");
    bool is_written = execute(database);
    for (enum gp_kind kind = 0; is_written && kind < GP_KIND_COUNT; kind++) {
        if (gp_kind_is_exported(kind)) {
            struct gp_kind_table table = gp_kind_table_open(database->job, kind);
            is_written = create_table(database, &table) && insert_rows(database, &table);
            gp_kind_table_close(&table);
        }
    }
    if (!is_written || !insert_texts(database)) {
        return false;
    }
    gp_put_string(&database->sql, "COMMIT");
    return execute(database);
}

bool gp_export_sqlite(struct gp_export *job, struct gp_error *error) {
    struct database database = {
        .job = job,
        .is_text_used = gp_allocate(gp_trace_count(job->trace, GP_STRING) + 1, sizeof(bool)),
    };
    // The file is ours alone, and cluster file systems often have no locks.
    bool is_written =
        sqlite3_open_v2(job->path, &database.connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none") == SQLITE_OK &&
        fill(&database);
    if (!is_written) {
        int cause = sqlite3_system_errno(database.connection);
        gp_error_set(error, false, "cannot write %s: %s", job->name,
                     cause ? strerror(cause) : sqlite3_errmsg(database.connection));
    }
    sqlite3_close(database.connection);
    gp_output_close(&database.sql);
    free(database.is_text_used);
    return is_written;
}
