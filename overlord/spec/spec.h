/* spec.h: a whole task spec, checked and ready to run. */
#pragma once

#include "overlord/format/format.h"
#include "overlord/source/source.h"
#include "overlord/spec/tuning.h"

struct Job;

typedef struct {
    const char *type;
    const char *id; /* NULL if the spec gives none */
    bool single_threaded;
    DataSchema schema;
    InputSource source;
    InputFormat format; /* without a type if the source needs none */
    bool appends;
    bool drops_existing;
    Tuning tuning;
    Names ignored; /* the paths of the keys that have no effect */

    /* For a task that finds out what to load only when it runs. It then has no `source` and no `format`. */
    Status (*run)(struct Job *job, Error *error);
    const void *details;
} TaskSpec;

/* The tasks index_parallel, index and index_hadoop. */
MUST_USE Status index_task_parse(SpecParser *parser, const Field *task, TaskSpec *out, Error *error);

/* Adds the datasources that an inputSource reads, and returns whether it reads anything else. */
bool spec_survey_source(json_t *source, Arena *arena, Names *datasources);

/* A copy in which every secret is replaced, and long inline data is cut short. */
json_t *spec_redact(json_t *document);
