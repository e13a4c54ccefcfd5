hlo_library(dumper
  FOLDERS . diff
  PUBLIC hlo_graph)
