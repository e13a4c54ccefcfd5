# Examples of the C API. Each runs as a test.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/samples)

add_library(sample_plugin MODULE custom_call/plugin.c)
set_target_properties(sample_plugin PROPERTIES PREFIX "" OUTPUT_NAME plugin)
target_link_options(sample_plugin PRIVATE LINKER:--no-as-needed) # libc, as real plugins have it

add_executable(sample_registry custom_call/registry.c)
target_link_libraries(sample_registry PRIVATE hlo_executor)
add_test(NAME samples/registry COMMAND sample_registry)
set_tests_properties(samples/registry PROPERTIES PASS_REGULAR_EXPRESSION "^{0, 2.5, 5}\n$")
