# The language, warnings and code generation that every target shares.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_FLAGS_DEBUG "-O1 -g")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Precompiled headers shorten a cold build, but ccache will not keep what is compiled with them,
# and clang cannot mix them with the kernels' options.
if(CMAKE_C_COMPILER_LAUNCHER OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

add_compile_definitions(_GNU_SOURCE HLOSCOPE_VERSION="${PROJECT_VERSION}")
add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes -Wmissing-prototypes
  -Wformat=2 -Wvla -Wundef -Wno-missing-field-initializers -Wno-unused-parameter
  # Each operation rounds to its own type, so the C compiler may not fuse a multiply into an add.
  -ffp-contract=off
  -fno-math-errno -fno-semantic-interposition)
add_link_options(LINKER:--as-needed)

if(HLOSCOPE_WERROR)
  add_compile_options(-Werror)
endif()

if(HLOSCOPE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

if(HLOSCOPE_SANITIZE)
  # Reports need only line numbers, and full debug information takes a third longer to compile.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=address,undefined)
else()
  # A library that uses one it does not declare fails to link, which keeps the layers apart.
  string(APPEND CMAKE_SHARED_LINKER_FLAGS " -Wl,--no-undefined")
endif()
