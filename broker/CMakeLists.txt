henge_folder(broker USES sql node console catalog dialect exec PROGRAM henge-broker)
