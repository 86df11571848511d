# Equipment for the benchmarks: see docs/performance.md.
add_executable(generate generate.c plan.c)
target_link_libraries(generate PRIVATE format)
add_executable(generate_job generate_job.c)
target_link_libraries(generate_job PRIVATE format)
add_executable(generate_faulty generate_faulty.c)
target_link_libraries(generate_faulty PRIVATE unit_support)

# cost.py links the floor to the GPU machine's own CUPTI. Here it is only compiled, for the checks.
add_library(floor OBJECT cost/floor.c)
target_link_libraries(floor PRIVATE deps::cuda_headers)
