hlo_protos(hlo_tf_protos graph.proto)

hlo_library(tfgraph
  FOLDERS . export import
  PUBLIC hlo_graph
  PRIVATE hlo_tf_protos)
