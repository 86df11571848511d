// The part of DuckDB's C API that the Parquet export uses. It is loaded at run time, so gpuperf
// builds and runs without it. Every handle of DuckDB's is a pointer, and 0 is its success.
#ifndef GPUPERF_EXPORT_DUCKDB_H
#define GPUPERF_EXPORT_DUCKDB_H

#include <stdint.h>

#include "gpuperf/error.h"

enum {
    GP_DUCKDB_BIGINT = 5,
    GP_DUCKDB_DOUBLE = 11,
    GP_DUCKDB_VARCHAR = 17
};

// A duckdb_result, which only DuckDB's functions look into.
struct gp_duckdb_result {
    uint64_t opaque[6];
};

// F(result, name without duckdb_, parameters)
// clang-format off
#define GP_DUCKDB_FUNCTIONS(F) \
    F(int,          open,                           const char *path, void **database) \
    F(void,         close,                          void **database) \
    F(int,          connect,                        void *database, void **connection) \
    F(void,         disconnect,                     void **connection) \
    F(int,          query,                          void *connection, const char *sql, struct gp_duckdb_result *result) \
    F(const char *, result_error,                   struct gp_duckdb_result *result) \
    F(void,         destroy_result,                 struct gp_duckdb_result *result) \
    F(void *,       create_logical_type,            int type) \
    F(void,         destroy_logical_type,           void **type) \
    F(void *,       create_table_function,          void) \
    F(void,         destroy_table_function,         void **function) \
    F(void,         table_function_set_name,        void *function, const char *name) \
    F(void,         table_function_set_bind,        void *function, void (*bind)(void *info)) \
    F(void,         table_function_set_init,        void *function, void (*init)(void *info)) \
    F(void,         table_function_set_function,    void *function, void (*scan)(void *info, void *chunk)) \
    F(int,          register_table_function,        void *connection, void *function) \
    F(void,         bind_add_result_column,         void *info, const char *name, void *type) \
    F(uint64_t,     vector_size,                    void) \
    F(void *,       data_chunk_get_vector,          void *chunk, uint64_t column) \
    F(void,         data_chunk_set_size,            void *chunk, uint64_t rows) \
    F(void *,       vector_get_data,                void *vector) \
    F(void,         vector_ensure_validity_writable, void *vector) \
    F(uint64_t *,   vector_get_validity,            void *vector) \
    F(void,         vector_assign_string_element_len, void *vector, uint64_t row, const char *text, uint64_t size)
// clang-format on

#define GP_DUCKDB_MEMBER(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(*-parentheses)
struct gp_duckdb {
    GP_DUCKDB_FUNCTIONS(GP_DUCKDB_MEMBER)
};

// The library stays loaded. The error says how to install it.
bool gp_duckdb_load(struct gp_duckdb *duckdb, struct gp_error *error);

#endif
