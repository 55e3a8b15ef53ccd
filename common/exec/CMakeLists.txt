henge_folder(exec USES vector)
