# The archive's libraries, for front ends: Lathe::abi and Lathe::abi_static with lathe_abi.h, and Lathe::plugin with
# lathe.h, which needs the program's own libLLVM.

function(_lathe_import name type file)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Lathe::${name} ${type} IMPORTED)
  set_target_properties(Lathe::${name} PROPERTIES IMPORTED_LOCATION "${prefix}/lib/${file}" IMPORTED_NO_SONAME TRUE
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include" INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

if(NOT TARGET Lathe::abi)
  _lathe_import(abi SHARED liblathe_abi.so)
  _lathe_import(abi_static STATIC liblathe_abi.a pthread dl m)
  _lathe_import(plugin SHARED liblathe_plugin.so)
endif()
