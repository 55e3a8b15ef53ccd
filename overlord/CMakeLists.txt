henge_folder(overlord USES exec dialect segment storage
  PACKAGES simdjson libarchive zlib libpcre2-8)
