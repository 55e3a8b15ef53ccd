/* Serves overlord/suggest/suggest.h. Like the sampler, it reads in this process and stores nothing. */
#include "overlord/api/preview.h"
#include "overlord/suggest/suggest.h"

static Status suggest(const Overlord *overlord, HttpRequest *request, LoadResources resources, Error *error) {
    g_autoptr(json_t) document = NULL;
    TRY(document_parse(http_body(request), "request", &document, error));
    g_auto(Arena) arena = {0};
    Listing listing = {&arena, access_of_request(overlord, request, &arena), overlord->catalog,
                       overlord->store};
    Survey survey = {&arena, &listing, resources, request};
    json_t *answer;
    TRY(suggest_spec(document, &survey, &answer, error));
    return http_reply_json(request, 200, answer);
}

static Status suggest_in_turn(void *context, HttpRequest *request, Error *error) {
    return preview_run(suggest, context, request, error);
}

void suggest_routes_add(Overlord *overlord) {
    static const HttpRoute routes[] = {
        {"POST", INDEXER "/suggest", PERMIT_LOADER, suggest_in_turn, SPEC_MAX_BYTES}};
    node_add_routes(overlord->node, routes, G_N_ELEMENTS(routes), overlord);
}
