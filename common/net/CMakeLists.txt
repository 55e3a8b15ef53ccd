henge_folder(net USES base PACKAGES libzmq libsodium)
