hlo_library(executor
  FOLDERS . interpreter kernels kernels/elementwise
  PUBLIC hlo_graph)

# The kernels' loops must vectorize. Nothing reads the floating-point exception flags.
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.c kernels/*/*.c)
set_property(SOURCE ${kernel_sources} APPEND PROPERTY COMPILE_OPTIONS
  -fopenmp-simd -fno-trapping-math -ftree-vectorize)
