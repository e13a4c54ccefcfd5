hlo_protos(hlo_tf_protos graph.proto)
