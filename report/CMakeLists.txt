add_library(report STATIC
  health.c
  import/inputs.c
  output/escape.c
  output/json.c
  output/output.c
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
