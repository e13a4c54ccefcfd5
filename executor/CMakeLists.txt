hlo_require(fftw fftw3 fftw3f)
hlo_require(sqlite sqlite3)

hlo_library(executor
  FOLDERS . interpreter kernels kernels/dynamic kernels/elementwise
          kernels/algebra kernels/contraction kernels/custom_call kernels/sort kernels/vector
          kernels/window
          trace passes jit jit/loops
  PUBLIC hlo_graph
  PRIVATE PkgConfig::fftw PkgConfig::sqlite PkgConfig::xxhash ${CMAKE_DL_LIBS})

# The kernels' loops must vectorize. Nothing reads the floating-point exception flags.
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.c kernels/*/*.c trace/statistics.c)
list(FILTER kernel_sources EXCLUDE REGEX "/kernels/vector/") # which is vectorized by hand
set_property(SOURCE ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS
  -fopenmp-simd -fno-trapping-math -ftree-vectorize)

add_subdirectory(jit/llvm)
add_dependencies(hlo_executor hlo_llvm_backend)
