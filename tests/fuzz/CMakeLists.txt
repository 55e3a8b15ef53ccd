# One program holds every target. The linker swaps what would reach a cluster or the network for stand-ins.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(fuzz ${sources})
target_link_libraries(fuzz PRIVATE henge_overlord henge_broker)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
target_compile_options(fuzz PRIVATE -Wno-unused-parameter)
henge_swap_functions(fuzz ${sources})
target_compile_definitions(henge_base PRIVATE HENGE_FUZZED)
