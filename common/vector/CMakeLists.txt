henge_folder(vector USES base)
