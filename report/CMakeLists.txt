add_library(report STATIC
  progress.c)
target_include_directories(report PRIVATE .)
target_link_libraries(report PUBLIC format PRIVATE Threads::Threads m)
