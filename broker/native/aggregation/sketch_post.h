/* sketch_post.h: Druid's post-aggregators of sketches, each a call of the expression language. */
#pragma once

#include "broker/native/relation.h"

bool sketch_post_is(const Field *spec);
MUST_USE Status sketch_post_from_json(Relation *row, const Field *spec, const Expr **out, Error *error);
