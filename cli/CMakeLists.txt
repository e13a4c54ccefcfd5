hlo_require(jansson jansson)
hlo_require(edit libedit)

# What more than one command uses.
hlo_sources(shared_sources .)
list(FILTER shared_sources EXCLUDE REGEX "/(hloscope|hlo2graphdef)\\.c$")
add_library(hlo_cli STATIC ${shared_sources})
target_link_libraries(hlo_cli PUBLIC hlo_debugger hlo_tfgraph hlo_dumper hlo_executor PkgConfig::jansson)

hlo_sources(command_sources commands prompt)
add_executable(hloscope hloscope.c ${command_sources})
target_link_libraries(hloscope PRIVATE hlo_cli PkgConfig::edit)

add_executable(hlo2graphdef hlo2graphdef.c)
target_link_libraries(hlo2graphdef PRIVATE hlo_cli)
