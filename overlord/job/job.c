#include "overlord/job/job.h"

#include "overlord/job/govern.h"
#include "overlord/job/ingest.h"
#include "overlord/job/unique.h"

static Status turn_to(Job *job, TaskSpec *spec, Error *error) {
    if (job->declared)
        TRY(govern(job->declared, job->listing.arena, spec, error));
    load_turn_to(job->load, spec);
    return STATUS_OK;
}

Status job_ingest(Job *job, TaskSpec *spec, const Listing *listing, Error *error) {
    TRY(turn_to(job, spec, error));
    return ingest(job->load, listing, job->sink, error);
}

Status job_share(Job *job, TaskSpec *spec, const Listing *listing, Status listed, Error *error) {
    if (!job->input_is_optional)
        TRY(listed);
    if (!job->share)
        return job_ingest(job, spec, listing, error);
    TRY(turn_to(job, spec, error));
    return job->share(job->context, job->load, listed == STATUS_OK ? listing : NULL, error);
}

static Status run_spec(Job *job, Error *error) {
    TaskSpec *spec = arena_copy(job->listing.arena, job->load->spec, sizeof *spec);
    Listing listing = job->listing;
    Status listed = spec->source.type->list(spec->source.options, &listing, error);
    return job_share(job, spec, &listing, listed, error);
}

Status job_run(Job *job, Error *error) {
    const TaskSpec *spec = job->load->spec;
    Declaration *declared;
    TRY(declaration_read(&job->listing, spec->schema.datasource, &declared, error));
    job->declared = declared;
    KeyCheck *keys = declared && declared->key.count ? key_check_start(job, declared) : NULL;
    if (keys) /* it must see every segment */
        job->share = NULL;
    TRY((spec->run ? spec->run : run_spec)(job, error));
    return keys ? key_check_finish(keys, error) : STATUS_OK;
}
