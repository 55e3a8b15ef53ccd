henge_folder(segment USES encoding)
