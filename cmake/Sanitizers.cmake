# Applies GPUPERF_SANITIZE to every target.

if(GPUPERF_SANITIZE)
  add_compile_options(
    -fsanitize=${GPUPERF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GPUPERF_SANITIZE})
endif()
