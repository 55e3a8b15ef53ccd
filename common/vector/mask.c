#include "common/vector/mask.h"

#include "common/base/bytes.h"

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

void mask_drop_failing(Mask *mask, const uint16_t *rows, const uint8_t *passes, size_t count) {
    for (size_t i = 0; i < count;) {
        size_t word = rows[i] / 64;
        uint64_t failing = 0;
        if (rows[i] % 64 == 0 && i + 64 <= count && rows[i + 63] == rows[i] + 63) {
            /* The multiplication gathers the low bits of eight bytes in the top byte. */
            for (int bit = 0; bit < 64; bit += 8, i += 8)
                failing |= ((load_u64(passes + i) ^ 0x0101010101010101) * 0x0102040810204080) >> 56 << bit;
        }
        for (; i < count && rows[i] / 64 == word; i++)
            failing |= (uint64_t)!passes[i] << (rows[i] % 64);
        mask->words[word] &= ~failing;
    }
}
