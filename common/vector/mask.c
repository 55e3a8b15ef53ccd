#include "common/vector/mask.h"

#include <string.h>

void mask_set_range(Mask *mask, uint32_t start, uint32_t end) {
    mask->first_word = start / 64;
    mask->end_word = start < end ? (end + 63) / 64 : mask->first_word;
    if (start >= end)
        return;
    memset(mask->words + mask->first_word, 0xff, (mask->end_word - mask->first_word) * sizeof(uint64_t));
    mask->words[mask->first_word] &= UINT64_MAX << (start % 64);
    mask->words[mask->end_word - 1] &= UINT64_MAX >> (-end % 64);
}

void mask_copy(Mask *mask, const Mask *source) {
    mask->first_word = source->first_word;
    mask->end_word = source->end_word;
    memcpy(mask->words + mask->first_word, source->words + mask->first_word,
           (mask->end_word - mask->first_word) * sizeof(uint64_t));
}
