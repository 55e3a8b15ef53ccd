/* json_size.h: tells from a JSON text, which need not be valid, how much memory parsing it will take. */
#pragma once

#include "common/base/bytes.h"

size_t json_parsed_size_bytes(Bytes json);
