# Each tests/AREA/test_NAME.c is a GLib test program, known to ctest as AREA/NAME. The other C files
# of an area are shared by its tests, and those of support/ by all.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

hlo_sources(support_sources support support/programs)
add_library(hlo_test_support STATIC ${support_sources})
# Each area brings libgraph, as the shared library or as its static copy.
target_link_libraries(hlo_test_support PUBLIC PkgConfig::glib PkgConfig::jansson)
target_include_directories(hlo_test_support PUBLIC ${PROJECT_SOURCE_DIR})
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
    set_tests_properties(${area}/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${test_environment}")
  endforeach()
endfunction()

# hlo_test_with_jax(NAME command...) is skipped where no Python has jax; see tools/with-jax.
function(hlo_test_with_jax name)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tools/with-jax ${ARGN})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT 600 SKIP_RETURN_CODE 77 LABELS jax ENVIRONMENT "${test_environment}")
endfunction()

# hlo_NAME_inside is a static copy of a library, in which tests reach what the library hides.
foreach(name graph dumper debugger)
  get_target_property(needed hlo_${name} LINK_LIBRARIES)
  add_library(hlo_${name}_inside STATIC $<TARGET_OBJECTS:hlo_${name}>)
  target_link_libraries(hlo_${name}_inside PUBLIC ${needed})
endforeach()

hlo_tests(libgraph hlo_graph_inside PkgConfig::zip)

hlo_tests(tfgraph hlo_tfgraph hlo_executor hlo_tf_protos)

hlo_tests(dumper hlo_dumper_inside)

hlo_tests(executor hlo_executor)
# The library hides its threads and scratch memory, so their test gets a copy of its own.
target_sources(test_executor_threads PRIVATE
  ${PROJECT_SOURCE_DIR}/executor/runtime/scratch.c ${PROJECT_SOURCE_DIR}/executor/runtime/threads.c)
# hlo_test_without(NAME SUFFIX features) runs a test again, as on a processor that lacks those.
function(hlo_test_without name suffix features)
  add_test(NAME executor/${name}_${suffix} COMMAND test_executor_${name})
  set_tests_properties(executor/${name}_${suffix} PROPERTIES
    ENVIRONMENT "${test_environment};GLIBC_TUNABLES=glibc.cpu.hwcaps=${features}")
endfunction()
hlo_test_without(contractions avx2 -AVX512F)
hlo_test_without(contractions portable -AVX512F,-AVX2)
hlo_test_without(fusions avx2 -AVX512F)
hlo_test_without(random_programs avx2 -AVX512F)
hlo_test_without(sorts portable -AVX512F)

hlo_tests(debugger hlo_debugger_inside PkgConfig::sqlite)

hlo_tests(cli hlo_graph)

# Each tests/python/test_NAME.py is known to ctest as python/NAME. Sanitizers see nothing of Python.
if(NOT HLOSCOPE_SANITIZE)
  file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
  foreach(source ${python_tests})
    string(REGEX REPLACE ".*/test_(.*)\\.py$" "\\1" name ${source})
    hlo_test_with_jax(python/${name} env HLOSCOPE=$<TARGET_FILE:hloscope>
      PYTHONPATH=${PROJECT_SOURCE_DIR}/python python3 ${source})
  endforeach()
endif()

add_executable(test_xla_engine xla/engine.c)
target_link_libraries(test_xla_engine PRIVATE hlo_test_support hlo_debugger_inside)
hlo_test_with_jax(xla/engine $<TARGET_FILE:test_xla_engine>)

if(HLOSCOPE_VIEWER)
  hlo_tests(viewer hlo_viewer)
endif()

hlo_tests(fuzz hlo_executor)

# hlo_fuzzer(TARGET file library) makes the libFuzzer program fuzz_TARGET.
function(hlo_fuzzer target source library)
  add_executable(fuzz_${target} fuzz/driver/driver.c fuzz/${source})
  target_compile_definitions(fuzz_${target} PRIVATE TARGET=fuzz_${target})
  target_link_libraries(fuzz_${target} PRIVATE ${library} -fsanitize=fuzzer)
  if(NOT HLOSCOPE_FUZZ)
    set_target_properties(fuzz_${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

hlo_fuzzer(text readers.c hlo_graph)
hlo_fuzzer(proto readers.c hlo_graph)
hlo_fuzzer(stablehlo readers.c hlo_graph)
hlo_fuzzer(npy readers.c hlo_graph)
hlo_fuzzer(run run.c hlo_executor)
