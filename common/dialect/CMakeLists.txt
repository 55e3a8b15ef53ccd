henge_folder(dialect USES vector PACKAGES jansson)
