/* allowance.h: what an overlord's settings grant a task: a scratch folder, inputs, memory and threads. */
#pragma once

#include "common/catalog/task.h"
#include "common/node/settings/settings.h"
#include "overlord/ingest/load.h"

/* Where attempts keep their scratch files, and one of them its own. Free both with g_free. */
char *scratch_root(const Settings *settings);
char *scratch_folder(const Settings *settings, Attempt attempt);

Access access_of_settings(const Settings *settings, const char *own_servers, const User *user);

/* One slot's share of the overlord. */
LoadResources resources_of_settings(const Settings *settings, const char *scratch);
