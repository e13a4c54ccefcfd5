# Each tests/AREA/test_NAME.c is a GLib test program, known to ctest as AREA/NAME. The other C files
# of an area are shared by its tests, and those of support/ by all.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

hlo_sources(support_sources support)
add_library(hlo_test_support STATIC ${support_sources})
target_link_libraries(hlo_test_support PUBLIC hlo_graph PkgConfig::jansson)
target_compile_definitions(hlo_test_support PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")

# hlo_tests(AREA library...)
function(hlo_tests area)
  hlo_sources(shared_sources ${area})
  set(tests ${shared_sources})
  list(FILTER tests INCLUDE REGEX "/test_[^/]*$")
  list(FILTER shared_sources EXCLUDE REGEX "/test_[^/]*$")
  set(libraries hlo_test_support ${ARGN})
  if(shared_sources)
    add_library(${area}_test_support STATIC ${shared_sources})
    target_link_libraries(${area}_test_support PUBLIC ${libraries})
    set(libraries ${area}_test_support)
  endif()
  foreach(source ${tests})
    string(REGEX REPLACE ".*/test_(.*)\\.c$" "\\1" name ${source})
    add_executable(test_${area}_${name} ${source})
    target_link_libraries(test_${area}_${name} PRIVATE ${libraries})
    add_test(NAME ${area}/${name} COMMAND test_${area}_${name})
    set_tests_properties(${area}/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT G_SLICE=always-malloc)
  endforeach()
endfunction()

hlo_tests(libgraph)

hlo_tests(tfgraph hlo_tfgraph hlo_tf_protos)

hlo_tests(dumper hlo_dumper)

hlo_tests(executor hlo_executor)

hlo_tests(debugger hlo_debugger)

hlo_tests(cli)

hlo_tests(fuzz hlo_executor)
foreach(target text proto npy run)
  add_library(fuzz_${target}_driver OBJECT fuzz/driver/driver.c)
  target_compile_definitions(fuzz_${target}_driver PRIVATE TARGET=fuzz_${target})
  target_link_libraries(fuzz_${target}_driver PUBLIC fuzz_test_support)
  if(HLOSCOPE_FUZZ)
    add_executable(fuzz_${target})
    target_link_libraries(fuzz_${target} PRIVATE fuzz_${target}_driver -fsanitize=fuzzer)
  endif()
endforeach()
