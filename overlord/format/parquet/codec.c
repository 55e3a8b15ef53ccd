#include "overlord/format/parquet/codec.h"

#include <brotli/decode.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <lz4.h>

#include "common/encoding/compression.h"
#include "common/encoding/cursor.h"
#include "overlord/format/parquet/damage.h"

/* A page may have several gzip members. */
static bool expand_gzip(Bytes stored, uint8_t *out, size_t size) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    Cursor members = cursor_of(stored);
    size_t done = 0, read, written;
    while (members.remaining &&
           libdeflate_gzip_decompress_ex(inflater, members.at, members.remaining, out + done, size - done,
                                         &read, &written) == LIBDEFLATE_SUCCESS) {
        cursor_take(&members, read);
        done += written;
    }
    libdeflate_free_decompressor(inflater);
    return cursor_finished(&members) && done == size;
}

static bool expand_brotli(Bytes stored, uint8_t *out, size_t size) {
    size_t written = size;
    return BrotliDecoderDecompress(stored.size, stored.data, &written, out) ==
               BROTLI_DECODER_RESULT_SUCCESS &&
           written == size;
}

static size_t take_big_endian(Cursor *cursor) { return GUINT32_FROM_BE((uint32_t)cursor_uint(cursor, 4)); }

/* Frames of an expanded size and then LZ4 blocks, each after its stored size. */
static bool expand_hadoop_lz4(Bytes stored, uint8_t *out, size_t size) {
    Cursor frames = cursor_of(stored);
    size_t done = 0;
    while (frames.remaining && !frames.damaged) {
        size_t end = done + take_big_endian(&frames);
        while (cursor_require(&frames, end <= size) && done < end) {
            size_t block_bytes = take_big_endian(&frames);
            const char *block = (const char *)cursor_take(&frames, block_bytes);
            int written = frames.damaged ? 0
                                         : LZ4_decompress_safe(block, (char *)out + done, (int)block_bytes,
                                                               (int)(end - done));
            if (cursor_require(&frames, written > 0))
                done += (size_t)written;
        }
    }
    return cursor_finished(&frames) && done == size;
}

/* Where a codec has both, writers have used its number for two things, and each is tried. */
static const struct {
    const char *name;
    bool (*expand)(Bytes stored, uint8_t *out, size_t size);
    Compression shared; /* COMPRESSION_AUTO for none */
} codecs[] = {
    {"UNCOMPRESSED", NULL, COMPRESSION_NONE},
    {"SNAPPY", NULL, COMPRESSION_SNAPPY},
    {"GZIP", expand_gzip, COMPRESSION_ZLIB},
    {"LZO"},
    {"BROTLI", expand_brotli},
    {"LZ4", expand_hadoop_lz4, COMPRESSION_LZ4},
    {"ZSTD", NULL, COMPRESSION_ZSTD},
    {"LZ4_RAW", NULL, COMPRESSION_LZ4},
};

Status codec_check(int64_t codec, Error *error) {
    if ((uint64_t)codec >= G_N_ELEMENTS(codecs))
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not know Parquet's compression %" PRId64,
                         codec);
    if (!codecs[codec].expand && !codecs[codec].shared)
        return error_set(error, STATUS_UNSUPPORTED, "Henge does not support Parquet compressed with %s",
                         codecs[codec].name);
    return STATUS_OK;
}

Status codec_expand(int64_t codec, Bytes stored, uint8_t *out, size_t size_bytes, Error *error) {
    if (size_bytes == 0 || (codecs[codec].expand && codecs[codec].expand(stored, out, size_bytes)) ||
        (codecs[codec].shared && compression_expand(codecs[codec].shared, stored, out, size_bytes)))
        return STATUS_OK;
    return error_damaged(error, "a page does not decompress as %s", codecs[codec].name);
}
