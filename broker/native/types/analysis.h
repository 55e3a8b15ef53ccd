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

/* The columns of one segment, or of all that are to be merged. They become JSON only at the end, since there
 * may be millions of facts about a thousand columns. */
typedef struct ColumnAnalyses ColumnAnalyses;

ColumnAnalyses *column_analyses_new(Arena *arena);
json_t *column_analyses_json(const ColumnAnalyses *columns);

/* What the catalog knows. The analysis has no columns yet. */
json_t *analysis_new(const AnalysisOptions *options, const SegmentListing *segment);
void column_analyses_add(ColumnAnalyses *columns, const SchemaColumn *column);

/* What a row of PLAN_FACTS says. */
void analysis_add_facts(const AnalysisOptions *options, json_t *analysis, ColumnAnalyses *columns,
                        const Batch *facts, size_t row);

/* Of a list in order of time, all but the columns. */
json_t *analyses_merge(const AnalysisOptions *options, const json_t *analyses);
