/* unit.h: cmocka, and the assertions that every unit test shares. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/status.h"

#define TEST(name) static void name(void **state G_GNUC_UNUSED)

/* Both expect an `Error error` in scope, which `call` fills. */
#define assert_ok(call) unit_check_ok((call), &error, __FILE__, __LINE__)
#define assert_fails(call, status, part) unit_check_fails((call), &error, status, part, __FILE__, __LINE__)

void unit_check_ok(Status got, const Error *error, const char *file, int line);
void unit_check_fails(Status got, const Error *error, Status wanted, const char *part, const char *file,
                      int line);
