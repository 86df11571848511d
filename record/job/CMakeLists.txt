# The library that --mpi preloads. No sanitizer is applied to it, since one's runtime cannot be
# preloaded into programs that were built without.
add_library(mpi_wrappers MODULE mpi_library.c mpi_wrappers.c)
target_include_directories(mpi_wrappers PRIVATE ${PROJECT_SOURCE_DIR}/include ${xxhash_INCLUDE_DIR})
target_link_libraries(mpi_wrappers PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(mpi_wrappers PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_options(mpi_wrappers PRIVATE -fno-sanitize=all)
target_link_options(mpi_wrappers PRIVATE
  -fno-sanitize=all $<$<NOT:$<CONFIG:Debug>>:LINKER:--strip-debug>)
