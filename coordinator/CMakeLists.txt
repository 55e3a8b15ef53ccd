henge_folder(coordinator USES node catalog storage PROGRAM henge-coordinator)
