henge_folder(base PACKAGES glib-2.0 jansson msgpack libxxhash)
target_link_libraries(henge_base PUBLIC m Threads::Threads)

# Only ICU's headers: locale.c loads the library when it is needed.
pkg_check_modules(icu REQUIRED icu-i18n)
target_include_directories(henge_base PRIVATE ${icu_INCLUDE_DIRS})
target_link_libraries(henge_base PUBLIC ${CMAKE_DL_LIBS})
