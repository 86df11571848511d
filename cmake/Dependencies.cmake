# Finds the libraries and the CUDA headers, as imported targets named deps::NAME.

find_package(Threads REQUIRED)

# A portable build takes the static archive, so that the binary needs only glibc.
function(gpuperf_find_library name header package)
  find_path(${name}_INCLUDE_DIR ${header})
  if(GPUPERF_PORTABLE)
    find_library(${name}_LIBRARY NAMES lib${name}.a lib${name}_s.a)
  else()
    find_library(${name}_LIBRARY ${name})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} was not found. Install ${package}, or run ./bootstrap.")
  endif()
  add_library(deps::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(deps::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

gpuperf_find_library(zstd zstd.h libzstd-dev)
gpuperf_find_library(xxhash xxhash.h libxxhash-dev)
gpuperf_find_library(iberty libiberty/demangle.h libiberty-dev)
gpuperf_find_library(sqlite3 sqlite3.h libsqlite3-dev)
gpuperf_find_library(yajl yajl/yajl_parse.h libyajl-dev)
gpuperf_find_library(z zlib.h zlib1g-dev)
gpuperf_find_library(tinfo term.h libncurses-dev)
gpuperf_find_library(ncursesw curses.h libncurses-dev)
target_link_libraries(deps::ncursesw INTERFACE deps::tinfo ${CMAKE_DL_LIBS})
gpuperf_find_library(elf libelf.h libelf-dev)
gpuperf_find_library(dw elfutils/libdwfl.h libdw-dev)
target_link_libraries(deps::dw INTERFACE deps::elf)
if(GPUPERF_PORTABLE)
  # What elfutils unpacks compressed files and sections with.
  gpuperf_find_library(lzma lzma.h liblzma-dev)
  gpuperf_find_library(bz2 bzlib.h libbz2-dev)
  target_link_libraries(deps::elf INTERFACE deps::z deps::zstd deps::lzma deps::bz2)
endif()

# Headers only: CUDA's libraries are found at run time, inside the target.
add_library(deps::cuda_headers INTERFACE IMPORTED GLOBAL)
foreach(header cuda.h cupti.h nvtx3/nvToolsExt.h)
  string(MAKE_C_IDENTIFIER "${header}_DIR" folder)
  find_path(${folder} ${header}
    HINTS ${PROJECT_SOURCE_DIR}/.deps/cuda ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda
    PATH_SUFFIXES include extras/CUPTI/include)
  if(NOT ${folder})
    message(FATAL_ERROR "${header} was not found. Set CUDA_HOME, or run ./bootstrap to fetch it.")
  endif()
  target_include_directories(deps::cuda_headers SYSTEM INTERFACE ${${folder}})
endforeach()
