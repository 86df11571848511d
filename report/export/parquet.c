// The Parquet export: kind=KIND/part-0.parquet for each kind, which is how Hive partitions a table.
// DuckDB pulls the rows through a table function and writes them, so none are staged.
#include <errno.h>
#include <sys/stat.h>

#include "export/duckdb.h"
#include "export/table.h"
#include "output/escape.h"
#include "output/texts.h"

#define MOST_CHUNK_TEXT_BYTES (4 << 20)

struct parquet {
    struct gp_duckdb duckdb;
    void *database;
    void *connection;
    struct gp_export *job;
    struct gp_kind_table table;
    bool has_row; // The table's current row is yet to be written.
    struct gp_texts texts;
};

// A callback cannot ask DuckDB for its context without first having DuckDB's functions, which are
// in that context. With one thread, DuckDB calls back on the thread that runs the query.
static _Thread_local struct parquet *current;

static void declare_columns(void *info) {
    const struct gp_duckdb *duckdb = &current->duckdb;
    for (size_t i = 0; i < current->table.columns.count; i++) {
        const struct gp_event_column *column = &current->table.columns.items[i];
        void *type = duckdb->create_logical_type(column->type == GP_TYPE_TEXT   ? GP_DUCKDB_VARCHAR
                                                 : column->type == GP_TYPE_REAL ? GP_DUCKDB_DOUBLE
                                                                                : GP_DUCKDB_BIGINT);
        duckdb->bind_add_result_column(info, column->name, type);
        duckdb->destroy_logical_type(&type);
    }
}

static void begin_scan(void *info) {
    (void)info;
}

struct vector {
    void *handle;
    int64_t *values; // A real's bits are those of its double.
    uint64_t *validity;
};

// Returns the size of the row's texts.
static size_t store_row(struct parquet *parquet, const struct vector *vectors, uint64_t row) {
    size_t text_bytes = 0;
    for (size_t i = 0; i < parquet->table.columns.count; i++) {
        int64_t value = parquet->table.values[i];
        if (value == GP_NULL) {
            vectors[i].validity[row / 64] &= ~(UINT64_C(1) << row % 64);
        } else if (parquet->table.columns.items[i].type == GP_TYPE_TEXT) {
            struct gp_escaped text = gp_texts_get(&parquet->texts, value);
            parquet->duckdb.vector_assign_string_element_len(vectors[i].handle, row, text.bytes,
                                                             text.size);
            text_bytes += text.size;
        } else {
            vectors[i].values[row] = value;
        }
    }
    return text_bytes;
}

static void scan(void *info, void *chunk) {
    (void)info;
    struct parquet *parquet = current;
    const struct gp_duckdb *duckdb = &parquet->duckdb;
    struct vector *vectors = gp_allocate(parquet->table.columns.count, sizeof *vectors);
    for (size_t i = 0; i < parquet->table.columns.count; i++) {
        void *handle = duckdb->data_chunk_get_vector(chunk, i);
        duckdb->vector_ensure_validity_writable(handle);
        vectors[i] = (struct vector){handle, duckdb->vector_get_data(handle),
                                     duckdb->vector_get_validity(handle)};
    }
    uint64_t most_rows = duckdb->vector_size();
    uint64_t rows = 0;
    size_t text_bytes = 0;
    while (parquet->has_row && rows < most_rows && text_bytes < MOST_CHUNK_TEXT_BYTES) {
        text_bytes += store_row(parquet, vectors, rows++);
        parquet->has_row = gp_kind_table_next(&parquet->table);
    }
    duckdb->data_chunk_set_size(chunk, rows);
    free(vectors);
}

static bool query(struct parquet *parquet, const char *sql, struct gp_error *error) {
    struct gp_duckdb_result result = {0};
    bool is_done = parquet->duckdb.query(parquet->connection, sql, &result) == 0 ||
                   gp_fail(error, "cannot write %s: %s", parquet->job->name,
                           parquet->duckdb.result_error(&result));
    parquet->duckdb.destroy_result(&result);
    return is_done;
}

static bool copy_table(struct parquet *parquet, struct gp_error *error) {
    char *folder = gp_format("%s/kind=%s", parquet->job->path, gp_kinds[parquet->table.kind].name);
    struct gp_output sql = {0};
    gp_put_string(&sql, "COPY (SELECT * FROM gpuperf_rows()) TO '");
    for (const char *at = folder; *at; at++) {
        gp_put_bytes(&sql, *at == '\'' ? "''" : at, *at == '\'' ? 2 : 1);
    }
    gp_put_string(&sql, "/part-0.parquet' (FORMAT parquet, COMPRESSION zstd, "
                        "ROW_GROUP_SIZE_BYTES '24MB')");
    gp_put_char(&sql, '\0');
    bool is_written = mkdir(folder, 0777) == 0 ? query(parquet, sql.start, error)
                                               : gp_fail(error, "cannot write %s: %s",
                                                         parquet->job->name, strerror(errno));
    gp_output_close(&sql);
    free(folder);
    return is_written;
}

static bool connect_to_duckdb(struct parquet *parquet, struct gp_error *error) {
    const struct gp_duckdb *duckdb = &parquet->duckdb;
    if (duckdb->open(NULL, &parquet->database) != 0 ||
        duckdb->connect(parquet->database, &parquet->connection) != 0) {
        return gp_fail(error, "DuckDB did not start");
    }
    void *function = duckdb->create_table_function();
    duckdb->table_function_set_name(function, "gpuperf_rows");
    duckdb->table_function_set_bind(function, declare_columns);
    duckdb->table_function_set_init(function, begin_scan);
    duckdb->table_function_set_function(function, scan);
    bool is_registered = duckdb->register_table_function(parquet->connection, function) == 0;
    duckdb->destroy_table_function(&function);
    // One thread keeps the rows' order anyway, and limiting a row group's bytes needs the setting.
    return (is_registered || gp_fail(error, "DuckDB refused gpuperf's table function")) &&
           query(parquet,
                 "SET threads = 1; SET preserve_insertion_order = false;"
                 "SET autoinstall_known_extensions = false",
                 error);
}

bool gp_export_parquet(struct gp_export *job, struct gp_error *error) {
    struct parquet parquet = {.job = job, .texts = {.trace = job->trace, .escape = gp_put_utf8}};
    if (!gp_duckdb_load(&parquet.duckdb, error)) {
        return false;
    }
    current = &parquet;
    bool is_written = connect_to_duckdb(&parquet, error);
    for (enum gp_kind kind = 0; is_written && kind < GP_KIND_COUNT; kind++) {
        if (gp_kind_is_exported(kind)) {
            parquet.table = gp_kind_table_open(job, kind);
            parquet.has_row = gp_kind_table_next(&parquet.table);
            is_written = copy_table(&parquet, error);
            gp_kind_table_close(&parquet.table);
        }
    }
    parquet.duckdb.disconnect(&parquet.connection);
    parquet.duckdb.close(&parquet.database);
    gp_texts_free(&parquet.texts);
    current = NULL;
    return is_written;
}
