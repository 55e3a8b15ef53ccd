#include "common/node/auth/login.h"

#include <sodium.h>

#include "common/base/log.h"
#include "common/base/time/timestamp.h"
#include "common/dialect/field.h"
#include "common/node/auth/password.h"

#define SCHEME "Basic "

typedef struct {
    uint8_t bytes[crypto_generichash_BYTES];
} Digest;

/* One version of a user. Counted, as requests keep it after a later one has come. */
typedef struct {
    Arena arena;
    User user;
    uint64_t version;
    /* Guarded by the lock. */
    int64_t read_ms; /* when the latest read that found it began */
    Digest proof;    /* of the password and the hash that it has matched; zeros until then */
} Account;

struct Logins {
    Catalog *catalog;
    uint8_t key[crypto_generichash_KEYBYTES]; /* random, so a digest means nothing outside this process */
    Digest admin_proof;
    UserRecall recall;
    void *recall_context;
    GMutex lock;
    GHashTable *accounts; /* by name; only of users that exist */
};

static void account_clear(void *account) { arena_clear(&((Account *)account)->arena); }
static void account_unref(void *account) { g_atomic_rc_box_release_full(account, account_clear); }
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Account, account_unref)

static Digest digest_of(const Logins *logins, const char *hash, const char *password) {
    Digest digest;
    crypto_generichash_state state;
    crypto_generichash_init(&state, logins->key, sizeof logins->key, sizeof digest);
    crypto_generichash_update(&state, (const uint8_t *)hash, strlen(hash) + 1);
    crypto_generichash_update(&state, (const uint8_t *)password, strlen(password));
    crypto_generichash_final(&state, digest.bytes, sizeof digest);
    return digest;
}

static bool digests_equal(Digest a, Digest b) { return sodium_memcmp(&a, &b, sizeof a) == 0; }

Status logins_new(Catalog *catalog, const char *admin_password, Logins **out, Error *error) {
    if (sodium_init() < 0)
        return error_set(error, STATUS_IO, "cannot initialise libsodium");
    Logins *logins = *out = g_new0(Logins, 1);
    logins->catalog = catalog;
    crypto_generichash_keygen(logins->key);
    logins->admin_proof = digest_of(logins, "", admin_password);
    g_mutex_init(&logins->lock);
    logins->accounts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, account_unref);
    return STATUS_OK;
}

void logins_destroy(Logins *logins) {
    g_hash_table_unref(logins->accounts);
    g_mutex_clear(&logins->lock);
    g_free(logins);
}

void logins_set_recall(Logins *logins, UserRecall recall, void *context) {
    logins->recall = recall;
    logins->recall_context = context;
}

static Account *remembered(Logins *logins, const char *name, int64_t since_ms) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&logins->lock);
    Account *account = g_hash_table_lookup(logins->accounts, name);
    return account && account->read_ms > since_ms ? g_atomic_rc_box_acquire(account) : NULL;
}

/* Returns the account to use, which is the known one if that is the same version. Reads may end out of
 * order, but each copy keeps the time of its own, so none outlasts LOGIN_FRESH_MS. */
static Account *remember(Logins *logins, Account *latest) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&logins->lock);
    Account *known = g_hash_table_lookup(logins->accounts, latest->user.name);
    if (known && known->version == latest->version) {
        known->read_ms = MAX(known->read_ms, latest->read_ms);
        return g_atomic_rc_box_acquire(known);
    }
    if (known)
        latest->proof = known->proof;
    g_hash_table_replace(logins->accounts, (void *)latest->user.name, g_atomic_rc_box_acquire(latest));
    return g_atomic_rc_box_acquire(latest);
}

/* *out stays NULL if there is no such user. */
static Status find_account(Logins *logins, const char *name, Account **out, Error *error) {
    int64_t now_ms = monotonic_ms();
    if ((*out = remembered(logins, name, now_ms - LOGIN_FRESH_MS)))
        return STATUS_OK;
    g_auto(Arena) scratch = {0};
    Document document;
    Status status = document_read(logins->catalog, KIND_USER, name, &scratch, &document, error);
    /* Not from `accounts`, where a removed user stays until their next request. */
    if (status == STATUS_UNAVAILABLE && logins->recall &&
        logins->recall(logins->recall_context, name, &scratch, &document))
        status = STATUS_OK;
    if (status != STATUS_OK) {
        log_warning("cannot read a user", log_cause(error));
        return error_set(error, STATUS_UNAVAILABLE, "cannot check the password without the catalog");
    }
    if (!document.value.size) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&logins->lock);
        g_hash_table_remove(logins->accounts, name);
        return STATUS_OK;
    }
    g_autoptr(json_t) json = NULL;
    g_autoptr(Account) latest = g_atomic_rc_box_new(Account);
    *latest = (Account){.version = document.version, .read_ms = now_ms};
    TRY(document_parse(document.value, "stored user", &json, error));
    TRY(user_from_json(name, json, &latest->arena, &latest->user, error));
    *out = remember(logins, latest);
    return STATUS_OK;
}

static bool is_proven(Logins *logins, const Account *account, Digest proof) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&logins->lock);
    return account && digests_equal(account->proof, proof);
}

/* `account` is NULL for an unknown user, whose refusal takes as long as any other. */
static Status check_password(Logins *logins, Account *account, const char *password, Error *error) {
    Digest proof = digest_of(logins, account ? account->user.hash : "", password);
    if (is_proven(logins, account, proof))
        return STATUS_OK;
    TRY(password_take_turn(error));
    /* Of many clients that start together, only the first need work out the hash. */
    bool matches =
        is_proven(logins, account, proof) || password_matches(account ? account->user.hash : NULL, password);
    if (matches && account) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&logins->lock);
        account->proof = proof;
    }
    password_end_turn();
    if (matches && account)
        return STATUS_OK;
    return error_set(error, STATUS_FORBIDDEN, "the user or the password is wrong");
}

Status logins_check(Logins *logins, const char *authorization, Arena *arena, const User **out, Error *error) {
    if (!authorization || g_ascii_strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
        return error_set(error, STATUS_FORBIDDEN,
                         "this cluster needs a user and a password, by Basic authentication");
    size_t size;
    g_autofree char *decoded = (char *)g_base64_decode(authorization + strlen(SCHEME), &size);
    char *name = arena_string(arena, (Text){decoded, size}), *password = strchr(name, ':');
    if (!password || strlen(name) != size)
        return error_set(error, STATUS_FORBIDDEN, "the credentials are not USER:PASSWORD in Base64");
    *password++ = '\0';
    bool is_admin = g_str_equal(name, ADMIN_NAME);
    if (is_admin && digests_equal(logins->admin_proof, digest_of(logins, "", password))) {
        *out = &user_admin;
        return STATUS_OK;
    }
    Account *account = NULL;
    if (!is_admin && user_name_is_valid(name))
        TRY(find_account(logins, name, &account, error));
    if (account)
        arena_defer(arena, account_unref, account);
    Status status = check_password(logins, account, password, error);
    if (status == STATUS_OK)
        *out = &account->user;
    else if (status == STATUS_FORBIDDEN) /* an unknown name may be a password in the wrong field */
        log_warning("refused a password", log_text("user", account || is_admin ? name : ""));
    return status;
}
