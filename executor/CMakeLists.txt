hlo_library(executor
  FOLDERS . interpreter kernels
  PUBLIC hlo_graph)
