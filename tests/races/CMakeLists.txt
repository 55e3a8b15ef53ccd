# Puts annotations.c into every program of a ThreadSanitizer build. GLib is linked statically, so that the linker
# also swaps the calls that GLib makes to its own locks.
pkg_check_modules(static_glib REQUIRED glib-2.0)
find_library(GLIB_ARCHIVE libglib-2.0.a HINTS ${static_glib_LIBDIR} REQUIRED)
list(REMOVE_ITEM static_glib_STATIC_LIBRARIES glib-2.0)

add_library(henge_races STATIC annotations.c)
target_include_directories(henge_races SYSTEM PRIVATE ${static_glib_INCLUDE_DIRS})
target_link_libraries(henge_races PUBLIC ${GLIB_ARCHIVE} ${static_glib_STATIC_LIBRARIES} PkgConfig::libzmq)
target_link_options(henge_races INTERFACE -Wl,--undefined=__wrap_g_mutex_lock)
henge_swap_functions(henge_races annotations.c)
get_target_property(swaps henge_races LINK_OPTIONS)
target_link_options(henge_races INTERFACE ${swaps})
set_target_properties(PkgConfig::glib-2.0 PROPERTIES INTERFACE_LINK_LIBRARIES henge_races)
