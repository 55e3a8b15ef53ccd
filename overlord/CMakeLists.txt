henge_folder(overlord USES exec dialect expr segment storage catalog node
  PACKAGES simdjson libarchive zlib libpcre2-8 PROGRAM henge-overlord)
