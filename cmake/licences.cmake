# Installs the licence texts of the libraries that the package holds a copy of, or has compiled in. They come from the
# dependencies' own packages: conda's record of one names the folder that it was unpacked in, and Debian has a file.
# They go to licences/ in ${licence_folder}.
set(conda_names glslang spirv-tools spirv-headers libvulkan-headers libpng fmt nlohmann_json xbyak cli11)
set(debian_names glslang-dev spirv-tools spirv-headers libvulkan-dev libpng-dev libfmt-dev nlohmann-json3-dev libxbyak-dev
  libcli11-dev)

foreach(name debian_name IN ZIP_LISTS conda_names debian_names)
  set(source /usr/share/doc/${debian_name}/copyright)
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /conda-meta/${name}-[0-9]*.json OUTPUT_VARIABLE patterns)
  file(GLOB records "" ${patterns})
  if(records)
    list(GET records 0 record)
    file(READ ${record} record)
    string(JSON unpacked ERROR_VARIABLE unused GET "${record}" extracted_package_dir)
    set(source ${unpacked}/info/licenses/)
  endif()
  if(EXISTS ${source})
    # The copy outlasts the package manager's cache.
    file(COPY ${source} DESTINATION ${PROJECT_BINARY_DIR}/licences/${name})
  elseif(NOT EXISTS ${PROJECT_BINARY_DIR}/licences/${name})
    install(CODE "message(WARNING \"The licence of ${name} was not found: add it before passing the package on.\")")
  endif()
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/licences DESTINATION ${licence_folder} OPTIONAL)
