# The injected library. It links only libc, and exports only its two entry points.
add_library(collector MODULE
  ../cupti_search.c
  ../lane.c
  buffers.c
  calls.c
  entry.c
  flusher.c
  harvest.c
  host_functions.c
  link.c
  modules.c
  nvtx.c
  records.c
  threads.c
  tracing.c)
target_include_directories(collector PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(collector PRIVATE deps::cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(collector PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_options(collector PRIVATE
  LINKER:-z,nodelete LINKER:-z,now LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  $<$<NOT:$<CONFIG:Debug>>:LINKER:--strip-debug>)
