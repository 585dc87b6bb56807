# Builds for Windows on x86-64 with Debian's MinGW, and runs the tests under Wine.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)

# GNU's archiver and linker take minutes over unoptimized COFF objects, and LLVM's a second.
set(llvm_tools /usr/lib/llvm-19/bin)
if(EXISTS ${llvm_tools}/llvm-ar AND EXISTS ${llvm_tools}/ld.lld)
  set(CMAKE_AR ${llvm_tools}/llvm-ar CACHE FILEPATH "")
  set(CMAKE_RANLIB ${llvm_tools}/llvm-ranlib CACHE FILEPATH "")
  # Debian's MinGW takes no notice of -fuse-ld.
  file(WRITE ${CMAKE_BINARY_DIR}/lld.specs "*linker:\n${llvm_tools}/ld.lld\n")
  set(CMAKE_EXE_LINKER_FLAGS_INIT "-fno-use-linker-plugin \"-specs=${CMAKE_BINARY_DIR}/lld.specs\"")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/host_headers.cmake)
