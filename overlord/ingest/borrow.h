/* borrow.h: lets a load use a small segment where it lies, without copying its rows into slices. */
#pragma once

#include "overlord/ingest/load.h"
#include "overlord/input/input.h"

/* Stands in for reading the input at `index`, if that is a lasting segment whose rows the spec would put
 * unchanged into one chunk, and memory has room to keep it mapped. */
MUST_USE Status borrow_input(Load *load, const Input *input, size_t index, Shuffle *chunks, bool *borrowed,
                             Error *error);
