/* analysis.h: Druid's JSON description of a segment, and the merging of several. */
#pragma once

#include "common/catalog/cluster/listing.h"
#include "common/dialect/field.h"
#include "common/vector/vector.h"

typedef struct {
    unsigned types; /* a bit for each of the "analysisTypes" */
    size_t aggregator_strategy;
} AnalysisOptions;

MUST_USE Status analysis_options_from_json(const Field *query, AnalysisOptions *out, Error *error);

/* What the catalog knows. */
json_t *analysis_new(const AnalysisOptions *options, const SegmentListing *segment);
void analysis_add_column(json_t *analysis, const SchemaColumn *column);

/* What a row of PLAN_FACTS says. */
void analysis_add_facts(const AnalysisOptions *options, json_t *analysis, const Batch *facts, size_t row);

/* Of a list in order of time. */
json_t *analyses_merge(const AnalysisOptions *options, const json_t *analyses);
