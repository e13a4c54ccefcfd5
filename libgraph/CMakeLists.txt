hlo_require(glib glib-2.0>=2.74)
hlo_require(xxhash libxxhash)
hlo_require(zip libzip)

hlo_protos(hlo_xla_protos proto/xla.proto)

hlo_library(graph
  FOLDERS . binding builder infer text proto
  PUBLIC PkgConfig::glib m
  PRIVATE PkgConfig::xxhash PkgConfig::zip hlo_xla_protos)
