henge_folder(expr USES vector PACKAGES libpcre2-8)
