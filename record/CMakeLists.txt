add_subdirectory(collector)

add_library(record STATIC
  channel.c
  cupti_search.c
  decode_calls.c
  decode_devices.c
  decode_gpu.c
  decode_nvtx.c
  decoder.c
  image.c
  journal.c
  lane.c
  launch.c
  listener.c
  pending.c
  record.c
  signals.c
  symbols.c
  targets.c
  trace_file.c)
target_link_libraries(record PUBLIC format PRIVATE deps::dw Threads::Threads ${CMAKE_DL_LIBS})

set(collector_file ${CMAKE_CURRENT_BINARY_DIR}/collector/libcollector.so)
add_dependencies(record collector)
set_source_files_properties(image.c PROPERTIES
  OBJECT_DEPENDS ${collector_file}
  COMPILE_DEFINITIONS GP_COLLECTOR_FILE="${collector_file}")
