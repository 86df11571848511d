# Each test_*.c is a cmocka program; every other file here is support that they share.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "/test_[^/]*$")

foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} ${support})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/report)
  target_link_libraries(${name} PRIVATE report format cmocka)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
