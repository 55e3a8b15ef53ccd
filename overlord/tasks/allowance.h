/* allowance.h: what an overlord's settings grant a task: a scratch folder, inputs, memory and threads.
 *
 * The overlord keeps an eighth of its memory, and at least 24 MiB. Each slot has an equal share of the rest.
 */
#pragma once

#include "common/catalog/task.h"
#include "common/node/settings/settings.h"
#include "overlord/ingest/load.h"

/* Where attempts keep their scratch files, and one of them its own. Free both with g_free. */
char *scratch_root(const Settings *settings);
char *scratch_folder(const Settings *settings, Attempt attempt);

Access access_of_settings(const Settings *settings, const char *own_servers, const User *user);

/* `task-slots`, or as many as the memory has room for. At least 1. */
int64_t slot_count_of(const Settings *settings);

/* What a task's process counts for in its overlord's budget. */
size_t slot_budget_bytes(const Settings *settings);

/* One slot's share of the overlord. */
LoadResources resources_of_settings(const Settings *settings, const char *scratch);

/* The most that a task's process holds of a spec with this text. */
size_t spec_held_bytes(Bytes text);

/* STATUS_LIMIT if a slot's share has no room for that. */
MUST_USE Status spec_check_fits(const Settings *settings, Bytes text, Error *error);
