henge_folder(plan USES expr)
