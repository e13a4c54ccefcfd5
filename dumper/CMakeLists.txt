hlo_require(graphviz libgvc libcgraph)

hlo_library(dumper
  FOLDERS . diff drawing grouping
  PUBLIC hlo_graph
  PRIVATE PkgConfig::graphviz)
