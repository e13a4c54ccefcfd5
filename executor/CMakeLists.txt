hlo_require(fftw fftw3 fftw3f)
hlo_require(sqlite sqlite3)

hlo_library(executor
  FOLDERS arithmetic calls devices interpreter jit jit/loops passes runtime trace xla
          kernels kernels/algebra kernels/contraction kernels/dynamic kernels/elementwise
          kernels/fourier kernels/indexed kernels/sort kernels/vector kernels/window
  HEADERS arithmetic.h callbacks.h custom_call.h engine.h observer.h progress.h runtime.h xla.h
          interpreter/machine.h trace/recorder.h trace/statistics.h trace/trace.h
  PUBLIC hlo_graph
  PRIVATE PkgConfig::fftw PkgConfig::sqlite PkgConfig::xxhash ${CMAKE_DL_LIBS})

# The kernels' loops must vectorize. Nothing reads the floating-point exception flags.
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.c kernels/*/*.c trace/statistics.c
  arithmetic/factors.c arithmetic/products.c)
list(FILTER kernel_sources EXCLUDE REGEX "/kernels/vector/") # which is vectorized by hand
set_property(SOURCE ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS
  -fopenmp-simd -fno-trapping-math -ftree-vectorize)

foreach(script compile_hlo.py reproduce.py worker.py)
  configure_file(xla/${script} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hloscope/xla/${script} COPYONLY)
  install(FILES xla/${script} DESTINATION ${CMAKE_INSTALL_LIBDIR}/hloscope/xla)
endforeach()

add_subdirectory(jit/llvm)
add_dependencies(hlo_executor hlo_llvm_backend)
