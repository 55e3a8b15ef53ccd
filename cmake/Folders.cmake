# Each source folder is one static library, henge_NAME, declared by a call in its CMakeLists.txt.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# The instruction sets of common/vector/isa.h.
set(HENGE_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND HENGE_ISAS avx2 avx512)
  set(HENGE_ISA_FLAGS_avx2 -march=x86-64-v3)
  set(HENGE_ISA_FLAGS_avx512
    -march=x86-64-v4 -mavx512vbmi -mavx512vbmi2 -mavx512vpopcntdq -mprefer-vector-width=512)
endif()

function(henge_link_packages target)
  foreach(package ${ARGN})
    if(NOT TARGET PkgConfig::${package})
      # CMake orders -isystem flags one way when it asks pkg-config and another when it reads its cache. Always
      # asking keeps the second configuration of a folder from compiling half of the sources again.
      unset(__pkg_config_checked_${package} CACHE)
      pkg_check_modules(${package} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${package})
    endif()
    target_link_libraries(${target} PUBLIC PkgConfig::${package})
  endforeach()
endfunction()

# henge_folder(NAME [USES folders...] [PACKAGES pkg-config names...] [PROGRAM binary])
# Takes every source below the folder. A *.isa.c file is built once per instruction set, and main.c goes
# into PROGRAM alone, so that unit tests can link the rest.
function(henge_folder name)
  cmake_parse_arguments(ARG "" "PROGRAM" "USES;PACKAGES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp *.h)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.isa.c)
  list(REMOVE_ITEM sources ${kernels} ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
  list(TRANSFORM ARG_USES PREPEND henge_)

  add_library(henge_${name} STATIC ${sources})
  set_target_properties(henge_${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(henge_${name} PUBLIC ${ARG_USES})
  henge_link_packages(henge_${name} ${ARG_PACKAGES})
  set_property(GLOBAL APPEND PROPERTY HENGE_LIBRARIES henge_${name})

  if(kernels)
    foreach(isa ${HENGE_ISAS})
      set(objects henge_${name}_${isa})
      add_library(${objects} OBJECT ${kernels})
      target_link_libraries(${objects} PUBLIC ${ARG_USES})
      henge_link_packages(${objects} ${ARG_PACKAGES})
      target_compile_definitions(${objects} PRIVATE ISA_NAME=${isa})
      target_compile_options(${objects} PRIVATE $<$<NOT:$<BOOL:${HENGE_FUZZ}>>:-O3> ${HENGE_ISA_FLAGS_${isa}})
      target_sources(henge_${name} PRIVATE $<TARGET_OBJECTS:${objects}>)
    endforeach()
  endif()

  if(ARG_PROGRAM)
    add_executable(${ARG_PROGRAM} main.c)
    target_link_libraries(${ARG_PROGRAM} PRIVATE henge_${name})
  endif()
endfunction()

# For tests: has the linker send the calls of each function that SOURCES define with SWAP (tests/probes/swap.h)
# to that definition.
function(henge_swap_functions target)
  foreach(source ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} swaps REGEX "^SWAP\\(")
    string(REGEX MATCHALL "SWAP\\([^,]+, [A-Za-z0-9_]+" swaps "${swaps}")
    list(TRANSFORM swaps REPLACE ".*, " "-Wl,--wrap=")
    target_link_options(${target} PRIVATE ${swaps})
  endforeach()
endfunction()
