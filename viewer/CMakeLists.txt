hlo_require(gtk gtk4 libadwaita-1)

hlo_sources(sources canvas)
add_library(hlo_viewer STATIC ${sources})
target_link_libraries(hlo_viewer PUBLIC hlo_dumper PkgConfig::gtk)
