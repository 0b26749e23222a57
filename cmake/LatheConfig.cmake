# find_package(Lathe REQUIRED)
# lathe_enable()
#
# Builds every target in the calling directory and below with Lathe, including those that are defined later.
# The cache variable LATHE_OPTIONS holds the plugin's options. A relative report folder is in the build folder.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(Lathe_FOUND FALSE)
  set(Lathe_NOT_FOUND_MESSAGE "Lathe needs CMake 3.21 or later.")
  return()
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

set(LATHE_OPTIONS "" CACHE STRING "Options for the Lathe plugin, separated by semicolons")
get_filename_component(Lathe_COMMAND "${CMAKE_CURRENT_LIST_DIR}/../../../bin/lathe" ABSOLUTE)
set(Lathe_COMMAND "${Lathe_COMMAND}" CACHE INTERNAL "The lathe command")

function(lathe_enable)
  if(ARGN)
    message(FATAL_ERROR "lathe_enable() takes no arguments. The option only=REGEX in LATHE_OPTIONS limits Lathe.")
  endif()
  cmake_language(DEFER CALL _lathe_enable_here)
endfunction()

function(_lathe_enable_here)
  set(options_file "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/lathe-options")
  file(WRITE "${options_file}" "${LATHE_OPTIONS}")
  set(launch "${Lathe_COMMAND}" cmake-launch "--options-file=${options_file}" "--build-folder=${CMAKE_BINARY_DIR}")

  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX|Fortran)$")
  foreach(language IN LISTS languages)
    if(CMAKE_${language}_COMPILER_ARG1)
      message(FATAL_ERROR "lathe_enable() needs the compiler itself, not "
        "'${CMAKE_${language}_COMPILER}${CMAKE_${language}_COMPILER_ARG1}'. It replaces CC='lathe cc', and ccache "
        "goes in CMAKE_${language}_COMPILER_LAUNCHER.")
    endif()
    execute_process(COMMAND ${launch} --language=${language} -- "${CMAKE_${language}_COMPILER}" --version
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE problem)
    if(failed)
      message(FATAL_ERROR "Lathe cannot compile ${language} here.\n${problem}")
    endif()
  endforeach()

  # The plugin's path is named after its content. As a definition it makes every generator rebuild.
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env --unset=LATHE_OPTIONS "${Lathe_COMMAND}" path
    OUTPUT_VARIABLE plugin COMMAND_ERROR_IS_FATAL ANY)
  string(SHA1 key "${plugin};${LATHE_OPTIONS}")
  file(REAL_PATH "${Lathe_COMMAND}" command)
  cmake_path(GET command PARENT_PATH bin)
  foreach(file "${command}" "${bin}/liblathe_plugin.so" "${bin}/../lib/liblathe_plugin.so" "$ENV{LATHE_PLUGIN}")
    if(EXISTS "${file}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    endif()
  endforeach()

  set(directories "${CMAKE_CURRENT_SOURCE_DIR}")
  while(directories)
    list(POP_FRONT directories directory)
    get_directory_property(below DIRECTORY "${directory}" SUBDIRECTORIES)
    list(APPEND directories ${below})
    get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      _lathe_enable_target(${target} ${key} "${languages}" "${launch}")
    endforeach()
  endwhile()
endfunction()

function(_lathe_enable_target target key languages launch)
  get_target_property(type ${target} TYPE)
  get_target_property(done ${target} _LATHE_ENABLED)
  if(done OR type MATCHES "^(INTERFACE_LIBRARY|UTILITY)$")
    return()
  endif()
  set_property(TARGET ${target} PROPERTY _LATHE_ENABLED TRUE)
  target_compile_definitions(${target} PRIVATE LATHE_BUILD_KEY=${key})
  foreach(language IN LISTS languages)
    foreach(property ${language}_COMPILER_LAUNCHER ${language}_LINKER_LAUNCHER)
      get_property(before TARGET ${target} PROPERTY ${property})
      list(TRANSFORM before PREPEND "--then=")
      set_property(TARGET ${target} PROPERTY ${property} ${launch} --language=${language} ${before} --)
    endforeach()
  endforeach()
endfunction()

cmake_policy(POP)
