henge_folder(historical USES node catalog exec segment storage PROGRAM henge-historical)
