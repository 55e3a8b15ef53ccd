#include "common/base/charge.h"

#include "common/base/room.h"

void charge_set(Charge *charge, size_t size_bytes) {
    if (size_bytes == charge->size_bytes)
        return;
    for (Budget *budget = charge->budget; budget; budget = budget->parent)
        budget->used_bytes += size_bytes - charge->size_bytes;
    charge->size_bytes = size_bytes;
}

void charge_in_advance(Charge *charge, size_t size_bytes) {
    charge_set(charge, size_bytes);
    memory_make_room(charge->budget, size_bytes);
}

Buffer buffer_hand_over(Buffer *buffer, Budget *budget) {
    Buffer taken = {budget, buffer->data, buffer->size, buffer->capacity};
    charge_clear(&(Charge){buffer->budget, buffer->capacity});
    charge_set(&(Charge){budget}, buffer->capacity);
    *buffer = (Buffer){.budget = buffer->budget};
    return taken;
}
