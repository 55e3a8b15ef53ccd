#include "common/encoding/compression.h"

#include <libdeflate.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>

enum { ZLIB_LEVEL = 6, ZSTD_LEVEL = 3 };

/* Setting a library's state up costs more than a small block does, so each thread keeps its own. */
typedef struct {
    struct libdeflate_compressor *deflater;
    struct libdeflate_decompressor *inflater;
    ZSTD_CCtx *zstd_compressor;
    ZSTD_DCtx *zstd_expander;
} Contexts;

static void contexts_destroy(void *data) {
    Contexts *contexts = data;
    libdeflate_free_compressor(contexts->deflater);
    libdeflate_free_decompressor(contexts->inflater);
    ZSTD_freeCCtx(contexts->zstd_compressor);
    ZSTD_freeDCtx(contexts->zstd_expander);
    g_free(contexts);
}

static Contexts *thread_contexts(void) {
    static GPrivate key = G_PRIVATE_INIT(contexts_destroy);
    if (!g_private_get(&key))
        g_private_set(&key, g_new0(Contexts, 1));
    return g_private_get(&key);
}

static size_t none_put(Bytes raw, uint8_t *out, size_t room G_GNUC_UNUSED) {
    memcpy(out, raw.data, raw.size);
    return raw.size;
}

static bool none_expand(Bytes stored, uint8_t *out, size_t size) {
    if (stored.size == size)
        memcpy(out, stored.data, size);
    return stored.size == size;
}

static size_t lz4_put(Bytes raw, uint8_t *out, size_t room) {
    return (size_t)LZ4_compress_default((const char *)raw.data, (char *)out, (int)raw.size, (int)room);
}

static bool lz4_expand(Bytes stored, uint8_t *out, size_t size) {
    return LZ4_decompress_safe((const char *)stored.data, (char *)out, (int)stored.size, (int)size) ==
           (int)size;
}

static size_t snappy_put(Bytes raw, uint8_t *out, size_t room) {
    return snappy_compress((const char *)raw.data, raw.size, (char *)out, &room) == SNAPPY_OK ? room : 0;
}

static bool snappy_expand(Bytes stored, uint8_t *out, size_t size) {
    size_t written = size;
    return snappy_uncompress((const char *)stored.data, stored.size, (char *)out, &written) == SNAPPY_OK &&
           written == size;
}

static size_t zlib_put(Bytes raw, uint8_t *out, size_t room) {
    Contexts *contexts = thread_contexts();
    if (!contexts->deflater)
        contexts->deflater = libdeflate_alloc_compressor(ZLIB_LEVEL);
    return libdeflate_zlib_compress(contexts->deflater, raw.data, raw.size, out, room);
}

static bool zlib_expand(Bytes stored, uint8_t *out, size_t size) {
    Contexts *contexts = thread_contexts();
    if (!contexts->inflater)
        contexts->inflater = libdeflate_alloc_decompressor();
    return libdeflate_zlib_decompress(contexts->inflater, stored.data, stored.size, out, size, NULL) ==
           LIBDEFLATE_SUCCESS;
}

static size_t zstd_put(Bytes raw, uint8_t *out, size_t room) {
    Contexts *contexts = thread_contexts();
    if (!contexts->zstd_compressor)
        contexts->zstd_compressor = ZSTD_createCCtx();
    size_t size = ZSTD_compressCCtx(contexts->zstd_compressor, out, room, raw.data, raw.size, ZSTD_LEVEL);
    return ZSTD_isError(size) ? 0 : size;
}

static bool zstd_expand(Bytes stored, uint8_t *out, size_t size) {
    Contexts *contexts = thread_contexts();
    if (!contexts->zstd_expander)
        contexts->zstd_expander = ZSTD_createDCtx();
    return ZSTD_decompressDCtx(contexts->zstd_expander, out, size, stored.data, stored.size) == size;
}

static const struct {
    const char *name;
    size_t (*put)(Bytes raw, uint8_t *out, size_t room);
    bool (*expand)(Bytes stored, uint8_t *out, size_t size);
} compressors[COMPRESSION_COUNT] = {
    [COMPRESSION_AUTO] = {"auto"},
    [COMPRESSION_NONE] = {"none", none_put, none_expand},
    [COMPRESSION_LZ4] = {"lz4", lz4_put, lz4_expand},
    [COMPRESSION_SNAPPY] = {"snappy", snappy_put, snappy_expand},
    [COMPRESSION_ZLIB] = {"zlib", zlib_put, zlib_expand},
    [COMPRESSION_ZSTD] = {"zstd", zstd_put, zstd_expand},
};

const char *compression_name(Compression compression) { return compressors[compression].name; }

void compression_put(Compression compression, Bytes raw, Buffer *out) {
    g_assert(raw.size <= COMPRESSION_MAX_BYTES);
    size_t room = raw.size + raw.size / 6 + 256; /* Snappy's bound, the loosest, is a sixth and 32 bytes */
    uint8_t *start = buffer_reserve(out, room);
    size_t size = compressors[compression].put(raw.size ? raw : bytes_of_text(text_of("")), start, room);
    g_assert(size > 0 || compression == COMPRESSION_NONE);
    out->size += size;
}

bool compression_expand(Compression compression, Bytes stored, uint8_t *out, size_t size_bytes) {
    return stored.size <= INT32_MAX && size_bytes <= COMPRESSION_MAX_BYTES &&
           compressors[compression].expand(stored, out, size_bytes);
}
