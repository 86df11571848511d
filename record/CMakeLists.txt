add_subdirectory(collector)
add_subdirectory(job)

add_library(record STATIC
  access/check.c
  access/decode.c
  access/unseen.c
  channel.c
  control/client.c
  control/schedule.c
  control/server.c
  control/verbs.c
  cubins/cubin.c
  cubins/cubins.c
  cubins/decode.c
  cubins/nvdisasm.c
  cupti_search.c
  decode_calls.c
  decode_devices.c
  decode_gpu.c
  decode_nvtx.c
  decode_open.c
  decode_sources.c
  decode_windows.c
  decoder.c
  doctor/bench.c
  doctor/child.c
  doctor/driver.c
  doctor/examine.c
  doctor/features.c
  doctor/host.c
  doctor/libraries.c
  doctor/permissions.c
  doctor/program.c
  doctor/subject.c
  image.c
  job/job.c
  job/output.c
  job/place.c
  journal.c
  lane.c
  launch.c
  listener.c
  numa/cache.c
  numa/census.c
  numa/checks.c
  numa/encodings.c
  numa/files.c
  numa/pinned.c
  numa/placement.c
  numa/regions.c
  numa/resctrl.c
  numa/residence.c
  numa/samples.c
  numa/source.c
  numa/surveyor.c
  numa/topology.c
  numa/uncore.c
  nvml/check.c
  nvml/gauge.c
  nvml/gpus.c
  nvml/library.c
  nvml/source.c
  pending.c
  perf/chains.c
  perf/counter.c
  perf/counters.c
  perf/counts.c
  perf/cpu.c
  perf/event_names.c
  perf/events.c
  perf/feed.c
  perf/lineage.c
  perf/meters.c
  perf/modules.c
  perf/open.c
  perf/pmu.c
  perf/python.c
  perf/python_code.c
  perf/python_lines.c
  perf/range_events.c
  perf/records.c
  perf/ring.c
  perf/sampler.c
  perf/spaces.c
  perf/taps.c
  perf/tasks.c
  perf/unwind.c
  perf/unwind_rules.c
  perf/waits.c
  record.c
  ring/dump.c
  ring/excerpt.c
  ring/flight.c
  ring/forgetting.c
  ring/history.c
  ring/keeper.c
  ring/keepsakes.c
  ring/peek.c
  ring/rotation.c
  ring/series.c
  ring/trigger.c
  ring/triggers.c
  roster.c
  scope.c
  signals.c
  sources.c
  stacks/call_stacks.c
  stacks/debug_info.c
  stacks/extras.c
  stacks/spans.c
  stacks/symbolizer.c
  stacks/symbols.c
  stacks/user_code.c
  stuck.c
  targets.c
  trace_file.c)
target_link_libraries(record PUBLIC format PRIVATE deps::dw deps::z Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(record PRIVATE deps::cuda_headers deps::zstd)
set_source_files_properties(access/check.c PROPERTIES
  COMPILE_DEFINITIONS GP_HAS_PATCH=$<TARGET_EXISTS:access_collector>)

set(collector_file ${CMAKE_CURRENT_BINARY_DIR}/collector/libcollector.so)
add_dependencies(record collector)
set_source_files_properties(image.c PROPERTIES
  OBJECT_DEPENDS ${collector_file}
  COMPILE_DEFINITIONS GP_COLLECTOR_FILE="${collector_file}")

# What the target needs for -g, --pytorch and --mpi is embedded too.
find_library(unwind_LIBRARY libunwind.so.8 REQUIRED)
set(unwinder_file ${CMAKE_CURRENT_BINARY_DIR}/unwinder.so)
set(python_site_file ${CMAKE_CURRENT_BINARY_DIR}/python_site.zip)
set(mpi_wrappers_file ${CMAKE_CURRENT_BINARY_DIR}/job/libmpi_wrappers.so)
add_dependencies(record mpi_wrappers)
add_executable(isolate_unwinder stacks/isolate_unwinder.c)
add_custom_command(OUTPUT ${unwinder_file}
  COMMAND isolate_unwinder ${unwind_LIBRARY} ${unwinder_file}
  DEPENDS isolate_unwinder ${unwind_LIBRARY})
add_custom_command(OUTPUT ${python_site_file}
  COMMAND ${CMAKE_COMMAND} -E tar cf ${python_site_file} --format=zip --mtime=2000-01-01UTC
          sitecustomize.py
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/stacks
  DEPENDS stacks/sitecustomize.py)
set_source_files_properties(stacks/extras.c PROPERTIES
  OBJECT_DEPENDS "${unwinder_file};${python_site_file};${mpi_wrappers_file}"
  COMPILE_DEFINITIONS
    "GP_UNWINDER_FILE=\"${unwinder_file}\";GP_PYTHON_SITE_FILE=\"${python_site_file}\";GP_MPI_WRAPPERS_FILE=\"${mpi_wrappers_file}\"")
