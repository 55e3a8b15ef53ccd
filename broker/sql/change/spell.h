/* spell.h: a table as the CREATE TABLE statement that would make it. */
#pragma once

#include "broker/sql/tables/tables.h"

/* One that has no declaration gets the columns of its segments. */
const char *spell_table(const char *name, const Datasource *table, Arena *arena);
