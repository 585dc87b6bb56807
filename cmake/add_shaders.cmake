# tepui_add_shaders(NAME SOURCES FILE...
#                   [TARGET spirv|x86-64|gfx1030|tgsi] [C_ARRAY] [BASE_DIRECTORY DIR] [OUTPUT_DIRECTORY DIR]
#                   [DEFINES NAME[=VALUE]...] [INCLUDE_DIRECTORIES DIR...] [OPTIONS FLAG...] [OUTPUTS_VARIABLE VARIABLE])
#
# Makes the target NAME, which compiles the sources in one process, and afterwards those whose files or options change.
# Whatever links NAME is built after it, can include its headers, and gets its x86-64 objects. docs/library.md has
# examples.
cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.25)

# Replaces the value of each variable with its JSON string.
function(_tepui_quote)
  foreach(variable IN LISTS ARGN)
    string(REGEX REPLACE "([\\\"])" "\\\\\\1" text "${${variable}}")
    set(${variable} "\"${text}\"" PARENT_SCOPE)
  endforeach()
endfunction()

function(tepui_add_shaders name)
  cmake_parse_arguments(PARSE_ARGV 1 arg C_ARRAY "TARGET;BASE_DIRECTORY;OUTPUT_DIRECTORY;OUTPUTS_VARIABLE"
                        "SOURCES;DEFINES;INCLUDE_DIRECTORIES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tepui_add_shaders: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "tepui_add_shaders: ${name} has no SOURCES")
  endif()
  set(defaults TARGET BASE_DIRECTORY OUTPUT_DIRECTORY)
  set(default_values spirv ${CMAKE_CURRENT_SOURCE_DIR} ${name})
  foreach(keyword value IN ZIP_LISTS defaults default_values)
    if(NOT DEFINED arg_${keyword})
      set(arg_${keyword} ${value})
    endif()
  endforeach()
  cmake_path(ABSOLUTE_PATH arg_BASE_DIRECTORY NORMALIZE)
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} NORMALIZE)

  set(targets spirv x86-64 gfx1030 tgsi)
  set(extensions spv o hsaco tgsi)
  list(FIND targets ${arg_TARGET} index)
  if(index EQUAL -1)
    message(FATAL_ERROR "tepui_add_shaders: the TARGET ${arg_TARGET} is none of ${targets}")
  endif()
  list(GET extensions ${index} extension)

  set(flags -t ${arg_TARGET})
  if(arg_C_ARRAY)
    string(APPEND extension .h)
    list(APPEND flags --c-array)
  endif()
  set(folders)
  foreach(folder IN LISTS arg_INCLUDE_DIRECTORIES)
    if(NOT folder MATCHES "^\\$<")
      cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    endif()
    list(APPEND folders ${folder})
  endforeach()
  # A generator expression may give no item or several, so the flags are made afterwards. The lists pass through
  # properties, since a comma in one would otherwise end an argument of these expressions.
  foreach(letter D I)
    set(items "$<TARGET_GENEX_EVAL:${name},$<TARGET_PROPERTY:${name},TEPUI_${letter}>>")
    list(APPEND flags "$<$<NOT:$<STREQUAL:$<JOIN:${items},>,>>:-${letter}$<JOIN:${items},$<SEMICOLON>-${letter}>>")
  endforeach()

  set(outputs)
  set(headers)
  set(sources)
  set(entries)
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${arg_BASE_DIRECTORY} OUTPUT_VARIABLE relative)
    if(relative MATCHES "^\\.\\./")
      cmake_path(GET source FILENAME relative)
    endif()
    string(REGEX REPLACE "\\.(glsl|hlsl|spv|spvasm|tir)$" "" stem ${relative})
    string(MAKE_C_IDENTIFIER ${name}_${stem} symbol)
    set(output ${arg_OUTPUT_DIRECTORY}/${stem}.${extension})
    if(output IN_LIST outputs OR output STREQUAL source)
      message(FATAL_ERROR "tepui_add_shaders: ${source} would overwrite ${output}")
    endif()
    list(APPEND outputs ${output})
    list(APPEND sources ${source})
    set(has_header false)
    if(extension STREQUAL "o")
      list(APPEND headers ${arg_OUTPUT_DIRECTORY}/${stem}.h)
      set(has_header true)
    endif()
    _tepui_quote(source stem symbol)
    if(entries)
      string(APPEND entries ",")
    endif()
    string(APPEND entries "\n  {\"input\": ${source}, \"name\": ${stem}, \"symbol\": ${symbol}, \"header\": ${has_header}}")
  endforeach()

  # Tepui's record decides what is compiled, and it leaves the other outputs untouched.
  set(batch ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}-shaders)
  file(GENERATE OUTPUT ${batch}.json CONTENT "{\"shaders\": [${entries}\n]}\n")
  set(command tepui::program compile --manifest ${batch}.json --out-dir ${arg_OUTPUT_DIRECTORY}
              --incremental ${batch}.record ${flags} ${arg_OPTIONS})
  if(CMAKE_GENERATOR MATCHES Ninja)
    add_custom_command(
      OUTPUT ${batch}.record
      BYPRODUCTS ${outputs} ${headers}
      COMMAND ${command} --depfile ${batch}.d
      DEPENDS ${batch}.json ${sources} tepui::program
      DEPFILE ${batch}.d
      COMMENT "Compiling the shaders of ${name}"
      VERBATIM COMMAND_EXPAND_LISTS)
    add_library(${name} INTERFACE ${batch}.record)
  else()
    # Make would not notice that a byproduct is missing, so Tepui is always asked.
    add_custom_target(${name}_batch ALL
      BYPRODUCTS ${outputs} ${headers} ${batch}.record
      COMMAND ${command}
      DEPENDS ${sources}
      VERBATIM COMMAND_EXPAND_LISTS)
    add_library(${name} INTERFACE ${batch}.json)
    add_dependencies(${name} ${name}_batch)
  endif()
  set_target_properties(${name} PROPERTIES TEPUI_D "${arg_DEFINES}" TEPUI_I "${folders}")
  target_include_directories(${name} INTERFACE $<BUILD_INTERFACE:${arg_OUTPUT_DIRECTORY}>)
  if(extension STREQUAL "o")
    target_link_libraries(${name} INTERFACE ${outputs})
  endif()
  if(DEFINED arg_OUTPUTS_VARIABLE)
    set(${arg_OUTPUTS_VARIABLE} ${outputs} PARENT_SCOPE)
  endif()
endfunction()

cmake_policy(POP)
