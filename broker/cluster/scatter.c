/* scatter.c: runs one fragment on each historical of a selection, from the querying thread. */
#include "broker/cluster/state.h"
#include "common/node/metrics.h"

enum { LOOK_UP_MS = 50 };

static Metric fragments_metric = {"henge_broker_fragments_total", METRIC_COUNTER,
                                  "Fragments sent to historicals."};
static Metric lost_metric = {"henge_broker_lost_fragments_total", METRIC_COUNTER,
                             "Fragments whose replica failed, so that their query had to start again."};

void scatter_register_metrics(void) {
    metrics_register(&fragments_metric);
    metrics_register(&lost_metric);
}

struct Scatter {
    View *view;
    const Route *routes;
    size_t count;
    size_t last; /* the call that gave the last frame; the others come first next time */
    RemoteCall *calls[];
};

void scatter_destroy(Scatter *scatter) {
    for (size_t i = 0; i < scatter->count; i++)
        call_destroy(scatter->calls[i]);
    g_free(scatter);
}

static Status note_failure(View *view, const Route *route, Status status, Error *error) {
    if (status == STATUS_REPLICA_LOST) {
        metric_add(&lost_metric, 1);
        view_blame(view, route->epoch, error);
    }
    return (status == STATUS_LIMIT || status == STATUS_IO) && !g_str_has_prefix(error->message, HISTORICAL)
               ? error_prefix(error, "%s", remote_name(route->remote))
               : status;
}

Status scatter_start(View *view, const Selection *selection, Bytes plan, Scatter **out, Error *error) {
    const struct Routes *routes = selection->routes;
    g_autoptr(Scatter) scatter = g_malloc(sizeof *scatter + routes->count * sizeof(RemoteCall *));
    *scatter = (Scatter){view, routes->items};
    int64_t deadline_ms = view->execution->deadline_ms;
    Request request = {REQUEST_FRAGMENT, deadline_ms ? MAX(deadline_ms - monotonic_ms(), 1) : 0, plan};
    g_auto(Buffer) message = {.budget = &view->execution->budget};
    for (; scatter->count < routes->count; scatter->count++) {
        const Route *route = &routes->items[scatter->count];
        request.slices = buffer_bytes(&route->slices);
        message.size = 0;
        request_encode(&request, &message);
        TRY(note_failure(
            view, route,
            call_start(route->remote, buffer_bytes(&message), &scatter->calls[scatter->count], error),
            error));
        call_count_against(scatter->calls[scatter->count], &view->execution->budget);
    }
    metric_add(&fragments_metric, routes->count);
    *out = g_steal_pointer(&scatter);
    return STATUS_OK;
}

Status scatter_next(Scatter *scatter, Bytes *frame, Error *error) {
    *frame = (Bytes){0};
    for (;;) {
        bool running = false;
        for (size_t step = 1; step <= scatter->count; step++) {
            size_t i = (scatter->last + step) % scatter->count;
            TRY(note_failure(scatter->view, &scatter->routes[i], call_poll(scatter->calls[i], frame, error),
                             error));
            if (frame->size) {
                scatter->last = i;
                return STATUS_OK;
            }
            running |= !call_ended(scatter->calls[i]);
        }
        if (!running)
            return STATUS_OK;
        TRY(execution_check(scatter->view->execution, error));
        calls_wait(scatter->calls, scatter->count, -1, LOOK_UP_MS);
    }
}
