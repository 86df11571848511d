add_subdirectory(collector)

add_library(record STATIC
  channel.c
  cupti_search.c
  decode_calls.c
  decode_devices.c
  decode_gpu.c
  decode_nvtx.c
  decoder.c
  doctor/bench.c
  doctor/child.c
  doctor/driver.c
  doctor/examine.c
  doctor/features.c
  doctor/libraries.c
  doctor/permissions.c
  doctor/program.c
  doctor/subject.c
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
target_link_libraries(record PRIVATE deps::cuda_headers)

set(collector_file ${CMAKE_CURRENT_BINARY_DIR}/collector/libcollector.so)
add_dependencies(record collector)
set_source_files_properties(image.c PROPERTIES
  OBJECT_DEPENDS ${collector_file}
  COMPILE_DEFINITIONS GP_COLLECTOR_FILE="${collector_file}")
