henge_folder(cli USES node PACKAGES hiredis PROGRAM henge)
