add_library(report STATIC
  events/columns.c
  events/merge.c
  events/script.c
  export/calls.c
  export/chrome.c
  export/csv.c
  export/describe.c
  export/destination.c
  export/duckdb.c
  export/export.c
  export/parquet.c
  export/perfetto.c
  export/projection.c
  export/sqlite.c
  export/table.c
  export/timeline.c
  export/tracks.c
  health.c
  import/inputs.c
  output/escape.c
  output/json.c
  output/output.c
  output/protobuf.c
  output/texts.c
  progress.c
  scan/cache.c
  scan/filter.c
  scan/join_calls.c
  scan/join_ranges.c
  scan/keys.c
  scan/labels.c
  scan/links.c
  scan/names.c
  scan/scan.c
  scan/selection.c
  scan/view.c)
target_include_directories(report PRIVATE .)
target_link_libraries(report PUBLIC format PRIVATE Threads::Threads m)
target_link_libraries(report PRIVATE deps::sqlite3 deps::yajl deps::z ${CMAKE_DL_LIBS})
