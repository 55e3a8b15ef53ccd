#include "common/base/lasting.h"

Budget lasting_budget;
