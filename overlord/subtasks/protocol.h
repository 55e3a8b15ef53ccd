/* protocol.h: what a task's worker and its assistants on other overlords tell each other, by mail.h.
 *
 *   box         from       message
 *   lobby       assistant  [protocol, name, overlord's URL, fingerprint of the input that it sees]
 *   NAME        worker     [number, kind, memory bytes, order]
 *   NAME.reply  assistant  [number, failure, outcome], and an empty message every second until then
 *
 * reading.h and building.h have the orders and outcomes. Rows travel through deep storage, as parcel.h tells.
 */
#pragma once

#include "common/catalog/mail.h"
#include "overlord/spec/tuning.h"

#define LOBBY "lobby"
#define REPLY_SUFFIX ".reply"

/* Assistants with another are passed over. It covers the layouts of slices and parcels. */
enum { SUBTASK_PROTOCOL = 1 };

typedef enum { SUBTASK_READ, SUBTASK_BUILD, SUBTASK_KIND_COUNT } SubtaskKind;

/* Subtasks count from 1, and the worker itself is 0. The numbers of all their files fit in 32 bits. */
enum { TASK_MAX_SUBTASKS = 40000 };

/* The number of its parcel and of its first segment. */
static inline uint32_t subtask_first_file(uint32_t subtask) { return subtask * TASK_MAX_SEGMENTS; }
