#include "common/storage/sigv4.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

enum { DIGEST_BYTES = 32, DATE_LENGTH = 8 };

/* The key is the secret, run through an HMAC with each part of the scope in turn. */
static char *sign(const char *secret_key, const char *scope, const char *text) {
    g_autofree char *first_key = g_strconcat("AWS4", secret_key, NULL);
    g_auto(GStrv) parts = g_strsplit(scope, "/", -1);
    Bytes key = bytes_of_text(text_of(first_key));
    uint8_t digest[DIGEST_BYTES];
    for (char **part = parts; *part; part++) {
        g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key.data, key.size);
        g_hmac_update(hmac, (uint8_t *)*part, -1);
        key = (Bytes){digest, sizeof digest};
        g_hmac_get_digest(hmac, digest, &key.size);
    }
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, key.data, key.size, text, -1);
}

char *sigv4_authorization(const S3Options *options, const SignedRequest *request) {
    g_autoptr(GString) canonical = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    g_string_printf(canonical, "%s\n%s\n%s\n", request->method, request->path, request->query);
    for (const char *const *header = request->headers; *header; header++) {
        int name_length = strcspn(*header, ":");
        g_string_append_printf(canonical, "%.*s:%s\n", name_length, *header, *header + name_length + 2);
        g_string_append_printf(names, "%s%.*s", names->len ? ";" : "", name_length, *header);
    }
    g_string_append_printf(canonical, "\n%s\n%s", names->str, request->payload_hash);

    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, canonical->str, -1);
    g_autofree char *scope =
        g_strdup_printf("%.*s/%s/s3/aws4_request", DATE_LENGTH, request->time, request->region);
    g_autofree char *text = g_strjoin("\n", ALGORITHM, request->time, scope, hash, NULL);
    g_autofree char *signature = sign(options->secret_key, scope, text);
    return g_strdup_printf(ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s", options->access_key,
                           scope, names->str, signature);
}
