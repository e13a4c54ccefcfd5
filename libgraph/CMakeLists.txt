hlo_require(glib glib-2.0>=2.74)
hlo_require(xxhash libxxhash)
hlo_require(zip libzip)

hlo_library(graph
  FOLDERS . text
  PUBLIC PkgConfig::glib m
  PRIVATE PkgConfig::xxhash PkgConfig::zip)
