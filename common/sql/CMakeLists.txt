henge_folder(sql USES plan dialect catalog exec node)
