add_library(report STATIC
  import/inputs.c
  output/escape.c
  output/json.c
  output/output.c
  progress.c)
target_include_directories(report PRIVATE .)
target_link_libraries(report PUBLIC format PRIVATE Threads::Threads m)
