henge_folder(dialect USES expr)
