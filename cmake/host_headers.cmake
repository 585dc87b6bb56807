# For a cross build. The dependencies that are only headers are the host's, and those with code are left out.
foreach(package glslang PNG Vulkan)
  set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON CACHE BOOL "")
endforeach()

# Debian's are in /usr/include beside the host's C library, so that folder must come after the compiler's own.
list(APPEND CMAKE_SYSTEM_PREFIX_PATH /usr /usr/lib/x86_64-linux-gnu/cmake)
set(CMAKE_CXX_FLAGS_INIT "-idirafter /usr/include")
