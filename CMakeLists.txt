cmake_minimum_required(VERSION 3.25)
project(henge VERSION 0.1.0 LANGUAGES C CXX)

option(HENGE_WERROR "Treat warnings as errors" OFF)
option(HENGE_TESTS "Build the unit tests" OFF)
option(HENGE_FUZZ "Build the fuzz targets, as tests/fuzz/run does" OFF)
set(HENGE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# Assertions stay on: they guard invariants outside the per-row loops, and cost nothing measurable.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wno-missing-field-initializers
  -fno-math-errno -ffp-contract=off -fstack-protector-strong
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
  $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes> $<$<BOOL:${HENGE_WERROR}>:-Werror>)
add_link_options(-Wl,--as-needed)
if(HENGE_SANITIZE)
  add_compile_options(-O1 -fsanitize=${HENGE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HENGE_SANITIZE})
  add_compile_definitions(HENGE_SANITIZED)
endif()
if(HENGE_FUZZ)
  # Unlike GCC, clang objects to NULL + 0, as in a loop over no items, and to locks that only a scope uses.
  add_compile_options(-fno-sanitize=pointer-overflow -fsanitize-recover=undefined -Wno-unused-variable)
endif()

include(cmake/Folders.cmake)

# From the lowest floor up. docs/architecture.md describes the floors.
foreach(folder
    common/base
    common/vector common/encoding
    common/segment common/expr common/storage common/net
    common/plan common/dialect common/catalog
    common/exec common/node common/console
    common/sql
    coordinator overlord historical broker cli)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(deploy/package)

if(HENGE_SANITIZE MATCHES thread)
  add_subdirectory(tests/races)
endif()
if(HENGE_TESTS)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/probes)
  add_subdirectory(tests/bench)
endif()
if(HENGE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
