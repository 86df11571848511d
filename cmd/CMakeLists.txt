add_executable(gpuperf
  ctl.c
  diff.c
  doctor.c
  explain.c
  export.c
  held_output.c
  help.c
  import.c
  info.c
  inheritance.c
  main.c
  options.c
  reading.c
  record.c
  record_access.c
  record_host.c
  record_job.c
  record_launches.c
  record_numa.c
  record_ring.c
  record_windows.c
  recording.c
  report.c
  script.c
  stat.c
  top.c)
target_link_libraries(gpuperf PRIVATE format record report)
set_target_properties(gpuperf PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS gpuperf)
