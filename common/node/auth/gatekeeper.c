#include "common/node/auth/gatekeeper.h"

#include "common/catalog/task.h"
#include "common/node/auth/login.h"
#include "common/node/auth/password.h"
#include "common/node/auth/user_routes.h"
#include "common/node/auth/web_pages.h"
#include "common/node/http/http_server.h"

struct Gatekeeper {
    const Settings *settings;
    bool checks_host;
    Catalog *catalog; /* this and the next are NULL without authentication */
    Logins *logins;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gatekeeper, gatekeeper_destroy)

Status gatekeeper_new(const Settings *settings, bool loopback_only, Gatekeeper **out, Error *error) {
    g_autoptr(Gatekeeper) gatekeeper = g_new0(Gatekeeper, 1);
    gatekeeper->settings = settings;
    /* A browser keeps a password for one host name, so with passwords another name gains a page nothing. */
    gatekeeper->checks_host = !settings->admin_password && (loopback_only || settings->server_names);
    if (settings->admin_password) {
        if (password_check_form(settings->admin_password, error) != STATUS_OK)
            return error_prefix(error, "admin-password");
        TRY(catalog_open(settings->redis, &gatekeeper->catalog, error));
        TRY(logins_new(gatekeeper->catalog, settings->admin_password, &gatekeeper->logins, error));
    }
    *out = g_steal_pointer(&gatekeeper);
    return STATUS_OK;
}

void gatekeeper_destroy(Gatekeeper *gatekeeper) {
    g_clear_pointer(&gatekeeper->logins, logins_destroy);
    g_clear_pointer(&gatekeeper->catalog, catalog_destroy);
    g_free(gatekeeper);
}

void gatekeeper_set_recall(Gatekeeper *gatekeeper, UserRecall recall, void *context) {
    if (gatekeeper->logins)
        logins_set_recall(gatekeeper->logins, recall, context);
}

void gatekeeper_add_routes(Gatekeeper *gatekeeper, HttpServer *server) {
    user_routes_add(server, gatekeeper->catalog);
}

static Status identify(Gatekeeper *gatekeeper, HttpRequest *request, Error *error) {
    if (gatekeeper->logins) {
        Status status = logins_check(gatekeeper->logins, http_header(request, "Authorization"),
                                     request->arena, &request->user, error);
        if (status == STATUS_FORBIDDEN) {
            http_add_header(request, "WWW-Authenticate", "Basic realm=\"Henge\", charset=\"UTF-8\"");
            http_fail_as(request, MHD_HTTP_UNAUTHORIZED, "Unauthorized");
        }
        return status;
    }
    /* A node that passes a request on leaves the finer checks to this one. */
    if (http_header(request, HTTP_GUARDED_HEADER)) {
        error_format(error, STATUS_UNAVAILABLE,
                     "the node that should answer has no admin-password, so it cannot check your rights");
        return error_hint(error, "Give every node the same one.");
    }
    request->user = &user_anyone;
    return STATUS_OK;
}

static Status require_for_task(Gatekeeper *gatekeeper, HttpRequest *request, Right right, Error *error) {
    TaskRecord task;
    TRY(task_get(gatekeeper->catalog, http_parameter(request, "id"), request->arena, &task, error));
    if (user_may(request->user, right, task.datasource))
        return STATUS_OK;
    return error_set(error, STATUS_FORBIDDEN, "the user \"%s\" may not %s the datasource of this task",
                     request->user->name, right_keys[right]);
}

static Status check_permit(Gatekeeper *gatekeeper, HttpRequest *request, Permit permit, Error *error) {
    const User *user = request->user;
    switch (user->is_admin ? PERMIT_USER : permit) {
    case PERMIT_ANYONE:
    case PERMIT_USER: return STATUS_OK;
    case PERMIT_READ: return user_require(user, RIGHT_READ, http_parameter(request, "datasource"), error);
    case PERMIT_WRITE: return user_require(user, RIGHT_WRITE, http_parameter(request, "datasource"), error);
    case PERMIT_READ_TASK: return require_for_task(gatekeeper, request, RIGHT_READ, error);
    case PERMIT_WRITE_TASK: return require_for_task(gatekeeper, request, RIGHT_WRITE, error);
    case PERMIT_LOADER:
        if (user_may_write_some(user))
            return STATUS_OK;
        return error_set(error, STATUS_FORBIDDEN, "the user \"%s\" may not write any datasource", user->name);
    case PERMIT_ADMIN: break;
    }
    return user_require_admin(user, "use this API", error);
}

Status gatekeeper_admit(void *context, HttpRequest *request, Error *error) {
    Gatekeeper *gatekeeper = context;
    static const User stranger = {""};
    request->user = &stranger;
    Permit permit = request->route ? request->route->permit : PERMIT_USER;
    if (permit == PERMIT_ANYONE)
        return STATUS_OK;
    if (gatekeeper->checks_host)
        TRY(web_check_host(gatekeeper->settings, http_header(request, "Host"), error));
    TRY(web_check_origin(request, error));
    TRY(identify(gatekeeper, request, error));
    return check_permit(gatekeeper, request, permit, error);
}
