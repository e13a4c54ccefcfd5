# How libraries and programs are declared. The build tree mirrors the installed one: bin/ and lib/.

find_package(PkgConfig REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# hlo_require(NAME package...) finds pkg-config packages as the target PkgConfig::NAME.
macro(hlo_require name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
endmacro()

# hlo_sources(VARIABLE folder...) lists the C files directly in those folders.
function(hlo_sources variable)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# hlo_library(NAME FOLDERS folder... [PUBLIC target...] [PRIVATE target...]) builds
# libhloscope-NAME.so as the target hlo_NAME.
function(hlo_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;PUBLIC;PRIVATE" ${ARGN})
  hlo_sources(sources ${ARG_FOLDERS})
  add_library(hlo_${name} SHARED ${sources})
  set_target_properties(hlo_${name} PROPERTIES OUTPUT_NAME hloscope-${name}
                        SOVERSION ${PROJECT_VERSION_MAJOR})
  target_include_directories(hlo_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(hlo_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  target_link_options(hlo_${name} PRIVATE LINKER:-Bsymbolic-functions)
endfunction()
