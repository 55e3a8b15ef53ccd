#include "common/node/http/tls.h"

#include <gnutls/abstract.h>
#include <gnutls/crypto.h>

#include "common/base/file.h"
#include "common/storage/transfer.h"

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_certificate_credentials_t, gnutls_certificate_free_credentials, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(gnutls_pubkey_t, gnutls_pubkey_deinit, NULL)

static Status read_pem(const char *path, char **out, Error *error) {
    g_auto(Buffer) content = {0};
    if (file_read(path, &content, error) != STATUS_OK)
        return error->status = STATUS_INVALID;
    *out = g_strndup(content.size ? (char *)content.data : "", content.size);
    return STATUS_OK;
}

static gnutls_datum_t datum_of(char *text) { return (gnutls_datum_t){(uint8_t *)text, strlen(text)}; }

static Status check(int result, Error *error) {
    if (result >= 0)
        return STATUS_OK;
    return error_set(error, STATUS_INVALID, "cannot use tls-certificate with tls-key: %s",
                     gnutls_strerror(result));
}

/* The SHA-256 of the certificate's public key, in Base64. It fails unless the private key belongs to it. */
static Status public_key_digest(const TlsFiles *files, char **out, Error *error) {
    g_auto(gnutls_certificate_credentials_t) pair = NULL;
    g_auto(gnutls_pubkey_t) public_key = NULL;
    gnutls_datum_t chain = datum_of(files->certificate), key = datum_of(files->key), first, encoded;
    TRY(check(gnutls_certificate_allocate_credentials(&pair), error));
    TRY(check(gnutls_certificate_set_x509_key_mem(pair, &chain, &key, GNUTLS_X509_FMT_PEM), error));
    TRY(check(gnutls_certificate_get_crt_raw(pair, 0, 0, &first), error));
    TRY(check(gnutls_pubkey_init(&public_key), error));
    TRY(check(gnutls_pubkey_import_x509_raw(public_key, &first, GNUTLS_X509_FMT_DER, 0), error));
    TRY(check(gnutls_pubkey_export2(public_key, GNUTLS_X509_FMT_DER, &encoded), error));
    uint8_t digest[32];
    int result = gnutls_hash_fast(GNUTLS_DIG_SHA256, encoded.data, encoded.size, digest);
    gnutls_free(encoded.data);
    TRY(check(result, error));
    *out = g_base64_encode(digest, sizeof digest);
    return STATUS_OK;
}

Status tls_load(const Settings *settings, TlsFiles *out, Error *error) {
    if (!settings->tls_certificate != !settings->tls_key)
        return error_set(error, STATUS_INVALID, "tls-certificate and tls-key must come together");
    g_autofree char *authorities = NULL, *digest = NULL;
    if (settings->tls_ca)
        TRY(read_pem(settings->tls_ca, &authorities, error));
    if (settings->tls_certificate) {
        TRY(read_pem(settings->tls_certificate, &out->certificate, error));
        TRY(read_pem(settings->tls_key, &out->key, error));
        TRY(public_key_digest(out, &digest, error));
    }
    transfer_trust_nodes(settings->tls_ca, settings->tls_ca ? NULL : digest);
    return STATUS_OK;
}

void tls_files_clear(TlsFiles *files) {
    g_clear_pointer(&files->certificate, g_free);
    g_clear_pointer(&files->key, g_free);
}
