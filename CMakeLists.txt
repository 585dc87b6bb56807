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
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
# conda-forge libraries need a newer libstdc++ than the system may link against; theirs is found beside them at run time.
add_link_options(-Wl,--allow-shlib-undefined)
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
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(Threads REQUIRED)
find_package(glslang REQUIRED)
find_package(Vulkan REQUIRED)
find_package(PNG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(xbyak REQUIRED)
find_package(Python3 REQUIRED)

get_target_property(spirv_include SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/ir/op.hpp ${generated}/ir/grammar_tables.inc
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/src/ir/generate_grammar.py ${spirv_include}/spirv/unified1
          ${generated}/ir
  DEPENDS src/ir/generate_grammar.py src/ir/opcodes.txt
  COMMENT "Generating the opcode tables")
find_file(TEPUI_VULKAN_REGISTRY vk.xml HINTS ${Vulkan_INCLUDE_DIR}/../share/vulkan/registry REQUIRED)
add_custom_command(
  OUTPUT ${generated}/runtime/vulkan_tables.inc
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/src/runtime/vulkan/generate_tables.py ${TEPUI_VULKAN_REGISTRY}
          ${spirv_include}/spirv/unified1/spirv.core.grammar.json ${generated}/runtime/vulkan_tables.inc
  DEPENDS src/runtime/vulkan/generate_tables.py ${TEPUI_VULKAN_REGISTRY}
  COMMENT "Generating the tables of Vulkan's features")

# glslang and SPIRV-Tools are in a module that the library loads on first use.
file(GLOB module_sources CONFIGURE_DEPENDS src/frontend/module/*.cpp)
add_library(tepui_frontend MODULE ${module_sources})
set_target_properties(tepui_frontend PROPERTIES
  OUTPUT_NAME tepui-frontend PREFIX "" CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_include_directories(tepui_frontend PRIVATE src)
target_compile_options(tepui_frontend PRIVATE $<$<BOOL:${TEPUI_SANITIZE}>:-fno-sanitize=vptr>)  # glslang has no RTTI
target_link_libraries(tepui_frontend PRIVATE
  glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits ${SPIRV-Tools_LIBRARIES} Threads::Threads
  ${CMAKE_DL_LIBS})
get_target_property(glslang_type glslang::glslang TYPE)
if(glslang_type STREQUAL STATIC_LIBRARY)  # See src/frontend/module/preprocessing_budget.cpp.
  target_compile_definitions(tepui_frontend PRIVATE TEPUI_STATIC_GLSLANG)
  target_link_options(tepui_frontend PRIVATE LINKER:--wrap=_ZN7glslang22GetThreadPoolAllocatorEv)
endif()

include(cmake/library.cmake)
include(cmake/driver.cmake)

# No path of this machine is compiled in: src/support/system/shared_library.hpp says how modules are found. In the build tree
# they lie beside the program, and whatever else links the library has that folder on its run path. The program has no
# run path, which would be searched for the C library at every start.
set(module_folder ${CMAKE_INSTALL_LIBDIR}/tepui)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tepui)
set_property(SOURCE src/support/system/shared_library.cpp PROPERTY COMPILE_DEFINITIONS TEPUI_MODULE_FOLDER="${from_program}")
target_link_options(tepui_library INTERFACE
  "$<BUILD_INTERFACE:$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,tepui>>:LINKER:-rpath,${PROJECT_BINARY_DIR}>>"
  "$<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${module_folder}>")
file(CREATE_LINK ${Vulkan_LIBRARY} ${PROJECT_BINARY_DIR}/tepui-vulkan.so SYMBOLIC)
file(CREATE_LINK ${PNG_LIBRARY_RELEASE} ${PROJECT_BINARY_DIR}/tepui-png.so SYMBOLIC)

file(GLOB program_sources CONFIGURE_DEPENDS tools/tepui/*.cpp)
add_executable(tepui ${program_sources})
set_target_properties(tepui PROPERTIES UNITY_BUILD_MODE GROUP RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
list(FILTER program_sources EXCLUDE REGEX "_command\\.cpp$")  # each has its own `parse` and `Settings`
list(FILTER program_sources EXCLUDE REGEX "command_line\\.cpp$")  # it is slow to compile, and seldom changes
set_property(SOURCE ${program_sources} PROPERTY UNITY_GROUP program)
target_precompile_headers(tepui PRIVATE src/support/precompiled.hpp)
target_compile_definitions(tepui PRIVATE TEPUI_VERSION="${PROJECT_VERSION}")
target_link_libraries(tepui PRIVATE tepui_internals CLI11::CLI11 nlohmann_json::nlohmann_json)
if(TEPUI_SANITIZE)
  # The sanitizers need the C++ runtime shared, and then it must be as new as the Vulkan driver's.
  cmake_path(GET Vulkan_LIBRARY PARENT_PATH vulkan_folder)
  set_target_properties(tepui PROPERTIES BUILD_RPATH ${vulkan_folder})
else()
  # Loading the C++ runtime and relocating the program would cost more than a small compile.
  target_link_options(tepui PRIVATE -static-libstdc++ -static-libgcc -no-pie)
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
  add_subdirectory(tests)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
if(TEPUI_TESTS OR TEPUI_FUZZ)
  add_subdirectory(fuzz)
endif()
