/* room.h: what memory.c offers to the rest of this folder. */
#pragma once

#include "common/base/memory.h"

/* Hands freed memory back, if the process would otherwise outgrow `budget` by taking `size_bytes`. */
void memory_make_room(const Budget *budget, size_t size_bytes);
