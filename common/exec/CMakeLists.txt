henge_folder(exec USES plan segment)
