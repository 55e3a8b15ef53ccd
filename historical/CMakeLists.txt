henge_folder(historical USES node catalog exec segment storage)
