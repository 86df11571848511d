# A stand-in for the Sanitizer API, and a program that runs on it.
add_library(fake_sanitizer SHARED api.c gpu.c)
set_target_properties(fake_sanitizer PROPERTIES OUTPUT_NAME sanitizer-public)
target_compile_options(fake_sanitizer PRIVATE
  -Wno-unused-parameter "SHELL:-idirafter ${sanitizer_INCLUDE_DIR}")
target_link_libraries(fake_sanitizer PRIVATE deps::cuda_headers ${CMAKE_DL_LIBS})

add_executable(patched program.c)
target_link_libraries(patched PRIVATE fake_sanitizer)
