# The only code that sees LLVM. executor/jit/backend.c loads it on first use.

find_program(LLVM_CONFIG NAMES llvm-config-19 llvm-config REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers
                OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${LLVM_CONFIG} --link-shared --libfiles OUTPUT_VARIABLE llvm_library
                OUTPUT_STRIP_TRAILING_WHITESPACE)

hlo_sources(sources .)
add_library(hlo_llvm_backend MODULE ${sources})
set_target_properties(hlo_llvm_backend PROPERTIES PREFIX "" OUTPUT_NAME llvm-backend
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hloscope)
target_include_directories(hlo_llvm_backend SYSTEM PRIVATE ${llvm_headers})
target_link_libraries(hlo_llvm_backend PRIVATE hlo_graph ${llvm_library})

set_target_properties(hlo_llvm_backend PROPERTIES INSTALL_RPATH $ORIGIN/..)
install(TARGETS hlo_llvm_backend DESTINATION ${CMAKE_INSTALL_LIBDIR}/hloscope)
