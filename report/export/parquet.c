// The Parquet export: kind=KIND/part-0.parquet for each kind, with a level rank=N between them for
// the rows of a job, which is how Hive partitions a table. DuckDB pulls the rows through a table
// function and writes them, so none are staged.
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "export/duckdb.h"
#include "export/table.h"
#include "gpuperf/map.h"
#include "output/escape.h"
#include "output/texts.h"

#define NO_RANK "__HIVE_DEFAULT_PARTITION__"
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

static bool make_folder(const struct parquet *parquet, const char *folder, struct gp_error *error) {
    return mkdir(folder, 0777) == 0 ||
           gp_fail(error, "cannot write %s: %s", parquet->job->name, strerror(errno));
}

// `columns` is SQL.
static bool copy_table(struct parquet *parquet, enum gp_kind kind, const char *columns,
                       const char *folder, struct gp_error *error) {
    struct gp_output sql = {0};
    gp_put_format(&sql, "COPY (SELECT %s FROM gpuperf_rows()) TO '", columns);
    for (const char *at = folder; *at; at++) {
        gp_put_bytes(&sql, *at == '\'' ? "''" : at, *at == '\'' ? 2 : 1);
    }
    gp_put_string(&sql, "/part-0.parquet' (FORMAT parquet, COMPRESSION zstd, "
                        "ROW_GROUP_SIZE_BYTES '24MB')");
    gp_put_char(&sql, '\0');
    parquet->table = gp_kind_table_open(parquet->job, kind);
    parquet->has_row = gp_kind_table_next(&parquet->table);
    bool is_written = query(parquet, sql.start, error);
    gp_kind_table_close(&parquet->table);
    gp_output_close(&sql);
    return is_written;
}

// The folder's name holds the rank, so the file does not.
static bool copy_rank(struct parquet *parquet, enum gp_kind kind, int64_t rank, const char *parent,
                      struct gp_error *error) {
    struct gp_export *job = parquet->job;
    const bool *chosen = job->events.processes;
    size_t count = gp_trace_count(job->trace, GP_PROCESS);
    bool *processes = gp_allocate(count, sizeof *processes);
    for (size_t process = 0; process < count; process++) {
        processes[process] = GP_GET(job->trace, process, process)->rank == rank;
    }
    char *folder = rank == GP_NULL ? gp_format("%s/rank=" NO_RANK, parent)
                                   : gp_format("%s/rank=%" PRId64, parent, rank);
    job->events.processes = processes;
    bool is_written = make_folder(parquet, folder, error) &&
                      copy_table(parquet, kind, "* EXCLUDE (rank)", folder, error);
    job->events.processes = chosen;
    free(folder);
    free(processes);
    return is_written;
}

// Those of the chosen processes that have rows of the kind, as keys.
static struct gp_map ranks_with_rows(const struct gp_export *job, enum gp_kind kind) {
    struct gp_map ranks = {0};
    struct gp_chunks chunks = gp_trace_chunks(job->trace, kind);
    for (size_t i = 0; i < chunks.count; i++) {
        int64_t process = chunks.items[i].process;
        if (!job->events.processes || job->events.processes[process]) {
            gp_map_set(&ranks, GP_GET(job->trace, process, process)->rank, true);
        }
    }
    return ranks;
}

static bool copy_kind(struct parquet *parquet, enum gp_kind kind, struct gp_error *error) {
    char *folder = gp_format("%s/kind=%s", parquet->job->path, gp_kinds[kind].name);
    struct gp_map ranks = ranks_with_rows(parquet->job, kind);
    bool has_ranks = ranks.count > (gp_map_find(&ranks, GP_NULL) ? 1 : 0);
    bool is_written = make_folder(parquet, folder, error) &&
                      (has_ranks || copy_table(parquet, kind, "*", folder, error));
    for (size_t i = 0; is_written && has_ranks && i < ranks.capacity; i++) {
        is_written =
            !ranks.slots[i].used || copy_rank(parquet, kind, ranks.slots[i].key, folder, error);
    }
    gp_map_free(&ranks);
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
        is_written = !gp_kind_is_exported(kind) || copy_kind(&parquet, kind, error);
    }
    parquet.duckdb.disconnect(&parquet.connection);
    parquet.duckdb.close(&parquet.database);
    gp_texts_free(&parquet.texts);
    current = NULL;
    return is_written;
}
