henge_folder(storage USES base PACKAGES libcurl expat)
