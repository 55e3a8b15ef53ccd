/* reading.h: the subtasks that read input, on both sides.
 *
 *   order    [split bytes, threads of all machines, [input, stripes, first stripe, end stripe, ...]]
 *   outcome  [account, roster, the groups of its parcel] */
#pragma once

#include "overlord/subtasks/spread.h"

/* In bytes. An input of unknown size counts as one subtask. */
uint64_t listing_weight(const Listing *listing, uint64_t subtask_bytes);

/* Equal on two machines if they see the same files, of the same size and age, through the same lookups. Never
 * 0. */
uint64_t input_fingerprint(const Listing *listing);

/* On the worker: like read_inputs, but some rows end up in `spread->parcels`. */
MUST_USE Status spread_reading(Spread *spread, const Listing *listing, Error *error);

/* On an assistant, with a new load. */
MUST_USE Status assist_reading(Venue venue, Load *load, const Listing *listing, uint32_t subtask, Bytes order,
                               Buffer *outcome, Error *error);
