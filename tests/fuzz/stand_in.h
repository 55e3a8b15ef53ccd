/* stand_in.h: a broker whose HTTP server and cluster are stand-ins within the process. All between is real,
 * and so is what a historical does with a fragment. */
#pragma once

#include "common/node/http/http.h"
#include "tests/fuzz/fuzz.h"

/* A request, and how the cluster behaves while it is served. */
typedef struct {
    Bytes body;
    const char *content_type;
    const Segment *only_segment; /* if set, what every datasource consists of */
    Bytes forged_frame;          /* if set, what every fragment is answered with */
} Scene;

/* `post` is the handler of a query route. */
void stand_in_serve(HttpHandler post, Scene scene);

/* Over the table "sales". The answer is dropped. */
void stand_in_run_fragment(Bytes request);
