/* profile.h: what the operators of one fragment did, as it travels to the broker. */
#pragma once

#include "common/base/pack.h"
#include "common/exec/operator.h"

/* The counters of each operator in the chain, from the top down. */
void profile_pack(Buffer *out, const Operator *top);
Counters counters_unpack(Record *profile);
