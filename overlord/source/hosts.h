/* hosts.h: which servers a task may reach. These checks send nothing to them. */
#pragma once

#include "overlord/spec/keys.h"

/* Fails unless `url` is http or https, and its host is among those that the operator allows. */
MUST_USE Status host_check(Access access, GUri *url, Error *error);

/* For an S3 endpoint that a spec names: fails for a link-local address, where clouds hand out credentials. */
MUST_USE Status endpoint_check(const char *url, Error *error);
