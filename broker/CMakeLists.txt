henge_folder(broker USES node catalog dialect exec PROGRAM henge-broker)
