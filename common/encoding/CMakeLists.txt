henge_folder(encoding USES vector PACKAGES liblz4 snappy libdeflate libzstd)
