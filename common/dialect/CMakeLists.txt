henge_folder(dialect USES expr PACKAGES jansson)
