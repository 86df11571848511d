# Each fuzz_*.c is a libFuzzer target, which tests/fuzz/run builds and runs. Other builds only
# compile them, so that they stay in step with the code and are linted.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)

if(GPUPERF_FUZZ)
  # The commands without their main, for targets that run them.
  get_target_property(commands gpuperf SOURCES)
  list(REMOVE_ITEM commands main.c)
  list(TRANSFORM commands PREPEND ${PROJECT_SOURCE_DIR}/cmd/)
  add_library(commands STATIC ${commands})
  target_link_libraries(commands PRIVATE $<TARGET_PROPERTY:gpuperf,LINK_LIBRARIES>)
endif()

foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  if(GPUPERF_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name} PRIVATE commands)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/report)
  target_link_libraries(${name} PRIVATE report format $<TARGET_NAME_IF_EXISTS:record>)
endforeach()
