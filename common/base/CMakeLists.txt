henge_folder(base PACKAGES glib-2.0 msgpack libxxhash)
target_link_libraries(henge_base PUBLIC m Threads::Threads)
