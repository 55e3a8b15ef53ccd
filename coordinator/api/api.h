/* api.h: Druid's coordinator API. Each file of this folder adds the routes of one subject. */
#pragma once

#include "coordinator/coordinator.h"

#define API "/druid/coordinator/v1"
#define INDEXER_API "/druid/indexer/v1"

void datasources_add_routes(Coordinator *coordinator);
void servers_add_routes(Coordinator *coordinator);
void edits_add_routes(Coordinator *coordinator);
void repair_add_routes(Coordinator *coordinator);
void compaction_add_routes(Coordinator *coordinator);
void rules_add_routes(Coordinator *coordinator);
void lookup_config_add_routes(Coordinator *coordinator);
