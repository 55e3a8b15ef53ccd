/* hosts.h: which servers a task may reach. The check sends nothing to them. */
#pragma once

#include "overlord/parsing/keys.h"

/* Fails unless `url` is http or https, and its host is among those that the operator allows. No pattern
 * allows a link-local address. */
MUST_USE Status host_check(Access access, GUri *url, Error *error);
