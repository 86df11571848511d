# Each test_*.py is one CTest test, so that CTest spreads them over the cores.
set(python ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python)
if(NOT EXISTS ${python})
  set(python python3)
endif()

file(GLOB tests CONFIGURE_DEPENDS test_*.py)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "cli_" name ${name})
  add_test(NAME ${name}
    COMMAND ${python} -m pytest -q ${source})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "GPUPERF_BUILD=${PROJECT_BINARY_DIR};GPUPERF_SANITIZE=${GPUPERF_SANITIZE}")
endforeach()
