/* survey.h: reads an input as a task would, but only to learn about it. */
#pragma once

#include "common/node/http/http.h"
#include "overlord/ingest/load.h"
#include "overlord/suggest/backslashes.h"
#include "overlord/suggest/profile.h"

typedef struct {
    Arena *arena; /* holds all of it */
    Listing *listing;
    LoadResources resources;
    HttpRequest *request; /* reading stops if its client leaves */
    bool needs_time;      /* a row without one will be rejected */
    bool time_is_in_rows; /* so that a folder named by a date gives a row none */

    Profile **profiles; /* in the order in which the columns appear */
    size_t profile_count;
    int64_t row_count;
    const char *first_reject; /* NULL if every record could be read */
    size_t file_count;        /* of those that it looked at */
    uint64_t read_bytes;      /* of the files as they are stored */
    bool saw_all;
    bool has_time_by_folder;    /* some row has no other */
    BackslashClues backslashes; /* of delimited text */
} Survey;

/* Which inputs a sample is taken from: this many, or all, spread evenly from the first to the last. */
size_t survey_file_count(const Listing *listing, bool whole);
const Input *survey_file(const Listing *listing, size_t number, size_t count);

/* Profiles the columns in a sample of some megabytes, or in the whole input if that is wished. What an
 * earlier call found is forgotten. */
MUST_USE Status survey_columns(Survey *survey, json_t *format, const Wishes *wishes, Error *error);

/* Reads all times as `task` would. *out are the intervals in which a bucket has any rows. */
MUST_USE Status survey_intervals(const Survey *survey, json_t *task, json_t *granularity, Intervals *out,
                                 Error *error);
