/* folders.h: the columns that Hive and Spark keep in the names of folders, and not in their files.
 *
 * Each row of sales/day=2024-03-01/city=New%20York/part-0.parquet gets the text fields `day` and `city`.
 * Where the row has a value of that name, it stays. */
#pragma once

#include "overlord/format/format.h"

/* Makes `format` add those fields to what it reads. */
void folders_wrap_format(InputFormat *format, Arena *arena);
