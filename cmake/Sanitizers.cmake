# Applies GPUPERF_SANITIZE and GPUPERF_FUZZ to every target.

if(GPUPERF_SANITIZE)
  add_compile_options(
    -fsanitize=${GPUPERF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GPUPERF_SANITIZE})
endif()
if(GPUPERF_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
