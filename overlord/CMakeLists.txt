henge_folder(overlord USES sql exec dialect expr segment storage catalog node
  PACKAGES libbrotlidec libdeflate liblz4 simdjson libarchive liblzma libzstd zlib libpcre2-8 PROGRAM henge-overlord)
