henge_folder(broker USES node catalog exec PROGRAM henge-broker)
