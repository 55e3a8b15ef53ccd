/* tls.h: a node's certificate, and whose certificates it trusts when it calls another node. */
#pragma once

#include "common/node/settings/settings.h"

/* In PEM. Both are NULL without TLS. */
typedef struct {
    char *certificate, *key;
} TlsFiles;

/* Reads and checks the files that the settings name, and sets what every direct Transfer of this process
 * trusts. Call it before any other thread makes one. */
MUST_USE Status tls_load(const Settings *settings, TlsFiles *out, Error *error);
void tls_files_clear(TlsFiles *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TlsFiles, tls_files_clear)
