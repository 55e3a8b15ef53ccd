/* commands.h: the commands of `henge`. Each is a function here and a row of the table in main.c. */
#pragma once

#include "common/base/status.h"

/* argv[0] is the command's name. A failure is printed; STATUS_INVALID exits with 2, any other with 1. */
MUST_USE Status command_up(int argc, char **argv, Error *error);
MUST_USE Status command_inspect(int argc, char **argv, Error *error);
