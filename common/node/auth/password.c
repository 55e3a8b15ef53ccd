#include "common/node/auth/password.h"

#include <sodium.h>

#include "common/node/turns.h"

enum {
    SHORTEST_CHARACTERS = 8,
    LONGEST_BYTES = 1024,
    /* libsodium's own least preset takes 64 MiB, which is all that a small coordinator has. */
    HASH_MEMORY_BYTES = 16 << 20,
    HASH_PASSES = 3,
    QUEUE_LIMIT_MS = 5000,
};

G_STATIC_ASSERT(sizeof(PasswordHash) == crypto_pwhash_STRBYTES);

static Turns turns = {1};

Status password_check_form(const char *password, Error *error) {
    if (strlen(password) <= LONGEST_BYTES && g_utf8_validate(password, -1, NULL) &&
        g_utf8_strlen(password, -1) >= SHORTEST_CHARACTERS)
        return STATUS_OK;
    return error_set(error, STATUS_INVALID, "a password needs at least %d characters, in at most %d bytes",
                     SHORTEST_CHARACTERS, LONGEST_BYTES);
}

Status password_take_turn(Error *error) {
    if (turn_take(&turns, 1, (Patience){QUEUE_LIMIT_MS}, error) == STATUS_OK)
        return STATUS_OK;
    return error_set(error, STATUS_BUSY, "too many passwords are waiting to be checked");
}

void password_end_turn(void) { turn_end(&turns, 1); }

static bool work_out(const char *password, PasswordHash *out) {
    return crypto_pwhash_str(out->text, password, strlen(password), HASH_PASSES, HASH_MEMORY_BYTES) == 0;
}

Status password_hash(const char *password, PasswordHash *out, Error *error) {
    TRY(password_check_form(password, error));
    TRY(password_take_turn(error));
    bool hashed = work_out(password, out);
    password_end_turn();
    return hashed ? STATUS_OK : error_errno(error, "cannot hash the password");
}

bool password_matches(const char *hash, const char *password) {
    if (hash)
        return crypto_pwhash_str_verify(hash, password, strlen(password)) == 0;
    work_out(password, &(PasswordHash){0});
    return false;
}
