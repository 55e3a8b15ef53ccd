henge_folder(cli USES node catalog segment PACKAGES hiredis PROGRAM henge)
