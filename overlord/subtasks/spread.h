/* spread.h: runs a load with the help of the standby overlords.
 *
 *   read    each machine turns some files, or stripes of a large one, into slices; assistants store theirs
 *   build   each machine collects all slices of some chunks, and makes their segments
 *
 * A slice carries its place in the input, and a chunk is rolled up and partitioned in one place, so the
 * segments are those that one machine would make. */
#pragma once

#include "overlord/segments/uploader.h"
#include "overlord/subtasks/parcel.h"

/* Like `ingest`, which it is if there is no other machine or too little input. */
MUST_USE Status spread_ingest(Venue venue, CrewOptions options, Load *load, const Listing *listing,
                              Uploader *uploader, Error *error);

/* What the two phases share on the worker. */
typedef struct {
    Venue venue;
    CrewOptions options;
    Crew *crew;
    Load *load;
    Uploader *uploader;
    Shuffle *chunks; /* what the worker has read itself, and what it has fetched to build */
    GMutex lock;     /* guards the rest while assistants read */
    Arena arena;
    Parcel *parcels;
    size_t parcel_count;
} Spread;
