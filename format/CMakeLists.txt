add_library(format STATIC
  base/demangle.c
  base/error.c
  base/map.c
  base/memory.c
  base/quantity.c
  base/sort.c
  base/text.c
  batch.c
  catalogue.c
  chunk.c
  codec.c
  definitions.c
  directory.c
  faults.c
  identity.c
  job.c
  layout.c
  parts.c
  schema.c
  sink.c
  trace.c
  writer.c
  writing.c)
target_include_directories(format PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(format PRIVATE deps::zstd deps::xxhash deps::iberty)
# The codec's loops are written to be vectorised, which -O2 leaves undone.
target_compile_options(format PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
