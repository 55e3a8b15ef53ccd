henge_folder(node USES base vector storage catalog dialect exec PACKAGES gnutls libmicrohttpd libsodium)
target_compile_definitions(henge_node PRIVATE HENGE_VERSION="${PROJECT_VERSION}")
