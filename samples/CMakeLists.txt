# Examples of the C API. Each runs as a test.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)

add_library(sample_plugin MODULE custom_call/plugin.c)
set_target_properties(sample_plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin)
target_link_options(sample_plugin PRIVATE LINKER:--no-as-needed) # libc, as real plugins have it

add_library(sample_support STATIC support/run.c)
target_link_libraries(sample_support PUBLIC hlo_executor hlo_tfgraph)

foreach(source builder/square_roots custom_call/registry dynamic_binding/padded_mean tensorflow/import)
  cmake_path(GET source FILENAME name)
  add_executable(sample_${name} ${source}.c)
  target_link_libraries(sample_${name} PRIVATE sample_support)
endforeach()

# sample_test(NAME RESULT program [argument...]) runs the program on each engine.
function(sample_test name result program)
  foreach(engine interp jit)
    add_test(NAME samples/${name}/${engine} COMMAND ${program} ${engine} ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(samples/${name}/${engine} PROPERTIES
                         PASS_REGULAR_EXPRESSION "result: ${result}\n$")
  endforeach()
endfunction()

sample_test(builder "{1.41, 3, 7.07}" sample_square_roots)
sample_test(custom_call "{0, 2.5, 5}" sample_registry)
sample_test(dynamic_binding "\\(3, {-2, -1, 3}\\)" sample_padded_mean)
sample_test(functions "{1, 4, 5}" sample_import tensorflow/functions.pbtxt)
sample_test(stacks "{2, 4, 6}" sample_import tensorflow/stacks.pbtxt)

add_test(NAME samples/demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo ${PROJECT_BINARY_DIR})
set_tests_properties(samples/demo PROPERTIES
  ENVIRONMENT "${test_environment};DISPLAY=;WAYLAND_DISPLAY="
  PASS_REGULAR_EXPRESSION "nan_step.py:33: NaN born here: surprise = [^\n]*\n$")
