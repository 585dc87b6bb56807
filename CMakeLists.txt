cmake_minimum_required(VERSION 3.25)
project(Tepui VERSION 0.1.0 DESCRIPTION "An optimizing shader compiler" LANGUAGES C CXX)

option(TEPUI_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TEPUI_INSTALL "Make the rules that install and package" ${PROJECT_IS_TOP_LEVEL})
option(TEPUI_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(TEPUI_FUZZ "Build the libFuzzer programs, with those sanitizers (needs Clang)" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(PROJECT_IS_TOP_LEVEL)
  option(CMAKE_UNITY_BUILD "Compile each folder at once: quicker from cold, slower after an edit" ON)
elseif(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)  # Not in the cache, which is the enclosing project's.
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(MSVC)
  add_compile_options(/utf-8 /bigobj /permissive- /Zc:preprocessor)
else()
  add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
endif()
if(MINGW)
  add_compile_options(-Wa,-mbig-obj)
  add_link_options(-static)  # Nothing then needs the compiler's DLLs.
elseif(LINUX)
  # conda-forge libraries need a newer libstdc++ than the system may link against; theirs is found beside them at run time.
  add_link_options(-Wl,--allow-shlib-undefined)
endif()
if(TEPUI_SANITIZE)
  add_compile_options(-Og -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TEPUI_SANITIZE OR TEPUI_FUZZ)
  add_compile_definitions(TEPUI_SANITIZE)  # for src/support/recall.hpp
endif()
if(TEPUI_FUZZ)
  add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr,function
                      -fno-sanitize-coverage=trace-cmp,indirect-calls -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
find_package(fmt REQUIRED)
find_package(SPIRV-Headers REQUIRED)
find_package(Threads REQUIRED)
find_package(Python3 REQUIRED)

get_target_property(spirv_include SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/ir/op.hpp ${generated}/ir/grammar_tables.inc
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/src/ir/generate_grammar.py ${spirv_include}/spirv/unified1
          ${generated}/ir
  DEPENDS src/ir/generate_grammar.py src/ir/opcodes.txt
  COMMENT "Generating the opcode tables")

include(cmake/core.cmake)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  message(NOTICE "Only the core is built for ${CMAKE_SYSTEM_PROCESSOR}: the library and the program need x86-64.")
  set_target_properties(tepui_hlsl PROPERTIES EXCLUDE_FROM_ALL ON)
  if(TEPUI_TESTS)
    enable_testing()
    add_subdirectory(tests/portable)
  endif()
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(xbyak REQUIRED)
include(cmake/optional_parts.cmake)
include(cmake/library.cmake)
include(cmake/driver.cmake)

# No path of this machine is compiled in: src/support/system/shared_library.hpp says how modules are found. In the build tree
# they lie beside the program, and whatever else links the library has that folder on its run path. The program has no
# run path, which would be searched for the C library at every start.
if(NOT WIN32)
  target_link_options(tepui_library INTERFACE
    "$<BUILD_INTERFACE:$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,tepui>>:LINKER:-rpath,${PROJECT_BINARY_DIR}>>"
    "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${module_folder}>")
  if(Vulkan_FOUND)
    file(CREATE_LINK ${Vulkan_LIBRARY} ${PROJECT_BINARY_DIR}/tepui-vulkan.so SYMBOLIC)
  endif()
  if(PNG_FOUND)
    file(CREATE_LINK ${PNG_LIBRARY_RELEASE} ${PROJECT_BINARY_DIR}/tepui-png.so SYMBOLIC)
  endif()
endif()

file(GLOB program_sources CONFIGURE_DEPENDS tools/tepui/*.cpp)
add_executable(tepui ${program_sources})
set_target_properties(tepui PROPERTIES UNITY_BUILD_MODE GROUP RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
list(FILTER program_sources EXCLUDE REGEX "_command\\.cpp$")  # each has its own `parse` and `Settings`
list(FILTER program_sources EXCLUDE REGEX "small_blocks\\.cpp$")  # it replaces operator new
list(FILTER program_sources EXCLUDE REGEX "command_line\\.cpp$")  # it is slow to compile, and seldom changes
set_property(SOURCE ${program_sources} PROPERTY UNITY_GROUP program)
target_precompile_headers(tepui PRIVATE src/support/precompiled.hpp)
target_compile_definitions(tepui PRIVATE TEPUI_VERSION="${PROJECT_VERSION}")
target_link_libraries(tepui PRIVATE tepui_internals CLI11::CLI11 nlohmann_json::nlohmann_json)
if(WIN32)
  # It starts at wmain, and its threads get as much stack as on Linux.
  target_link_options(tepui PRIVATE "$<IF:$<BOOL:${MSVC}>,/STACK:8388608,-municode;LINKER:--stack=8388608>")
elseif(TEPUI_SANITIZE)
  # The sanitizers need the C++ runtime shared, and then it must be as new as the Vulkan driver's.
  cmake_path(GET Vulkan_LIBRARY PARENT_PATH vulkan_folder)
  set_target_properties(tepui PROPERTIES BUILD_RPATH ${vulkan_folder})
elseif(LINUX)
  # Loading the C++ runtime and relocating the program would cost more than a small compile.
  target_link_options(tepui PRIVATE -static-libstdc++ -static-libgcc -no-pie)
  include(cmake/function_order.cmake)
  tepui_order_functions(tepui)
endif()

# What scripts/build makes, which is all that is installed.
add_custom_target(tepui_products)
add_dependencies(tepui_products tepui)
if(TARGET tepui_driver)
  add_dependencies(tepui_products tepui_driver)
endif()

# The names that the installed package has too.
add_library(tepui::tepui ALIAS tepui_library)
add_executable(tepui::program ALIAS tepui)
include(cmake/add_shaders.cmake)
if(TEPUI_INSTALL)
  include(cmake/install.cmake)
endif()

if(TEPUI_TESTS)
  enable_testing()
  if(LINUX AND TARGET tepui_frontend AND PNG_FOUND AND Vulkan_FOUND)
    add_subdirectory(tests)
    add_subdirectory(bench)
    add_subdirectory(examples)
  else()
    message(NOTICE "Only the portable tests are built: the others need Linux, glslang, libpng and Vulkan.")
    add_subdirectory(tests/portable)
  endif()
endif()
if(TARGET hardening_tests OR TEPUI_FUZZ)
  add_subdirectory(fuzz)
endif()
