# find_package(hloscope) gives the targets hloscope::graph, hloscope::tfgraph, hloscope::dumper,
# hloscope::executor and hloscope::debugger.

include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
pkg_check_modules(glib REQUIRED QUIET IMPORTED_TARGET glib-2.0>=2.74)

include(${CMAKE_CURRENT_LIST_DIR}/hloscope-targets.cmake)
