# Equipment for the benchmarks: see docs/performance.md.
add_executable(generate generate.c plan.c)
target_link_libraries(generate PRIVATE format)
