# Each NAME.c is a program, build/benchmarks/NAME, that prints figures for docs/performance.md.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)

# hlo_benchmark(NAME library...)
function(hlo_benchmark name)
  add_executable(benchmark_${name} ${name}.c)
  set_target_properties(benchmark_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(benchmark_${name} PRIVATE ${ARGN})
endfunction()

if(HLOSCOPE_VIEWER)
  hlo_benchmark(viewer hlo_viewer)
endif()
hlo_benchmark(scale hlo_executor hlo_tfgraph)
hlo_benchmark(diff hlo_dumper)
hlo_benchmark(trace hlo_executor)
hlo_benchmark(kernels hlo_executor)
hlo_benchmark(devices hlo_executor)
hlo_benchmark(questions hlo_debugger)

# For benchmarks/without-avx512.
add_library(hide_avx512 MODULE preload/hide_avx512.c)
set_target_properties(hide_avx512 PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
