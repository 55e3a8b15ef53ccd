/* libarchive knows all of these formats, but it does not verify gzip's checksum, and neither tells nor bounds
 * the memory that an xz or zstd file asks for. */
#include "overlord/input/decompressor.h"

#include <archive.h>
#include <archive_entry.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { FIRST_BLOCK_BYTES = 64 << 10, BLOCK_BYTES = 1 << 20, MAX_WINDOW_LOG = 30 };

struct Decompressor {
    const struct Method *method;
    InputFile *file;
    uint64_t position;
    uint8_t *block;
    Bytes stored; /* what is left of `block` */
    bool ended;
    size_t window_bytes;

    z_stream gzip;
    lzma_stream xz;
    ZSTD_DStream *zstd;
    struct archive *archive;
    Error failure; /* of the file, while libarchive was reading it */
};

typedef struct Method {
    const char *magic; /* a pattern for the first bytes, in hexadecimal */
    Status (*start)(Decompressor *self, Error *error);
    Status (*read)(Decompressor *self, uint8_t *out, size_t size_bytes, size_t *read_bytes, Error *error);
    int archive_filter;
} Method;

/* Leaves `stored` empty only at the end of the file. */
static Status refill(Decompressor *self, Error *error) {
    size_t size_bytes =
        MIN(self->position ? BLOCK_BYTES : FIRST_BLOCK_BYTES, self->file->size_bytes - self->position);
    if (self->stored.size || size_bytes == 0)
        return STATUS_OK;
    TRY(self->file->read(self->file, self->position, size_bytes, self->block, error));
    self->position += size_bytes;
    self->stored = (Bytes){self->block, size_bytes};
    return STATUS_OK;
}

static bool has_taken_all(const Decompressor *self) {
    return self->stored.size == 0 && self->position == self->file->size_bytes;
}

static Status damaged(const Decompressor *self, const char *cause, Error *error) {
    if (self->failure.status != STATUS_OK) {
        *error = self->failure;
        return error->status;
    }
    return error_set(error, STATUS_INVALID, "cannot decompress %s: %s", self->file->name,
                     cause ? cause : "it is damaged");
}

static Status cut_off(const Decompressor *self, Error *error) {
    return damaged(self, "it is cut off", error);
}

static Status refuse_window(const Decompressor *self, Error *error) {
    return error_set(error, STATUS_LIMIT, "%s was compressed with a window above the limit of %d MiB",
                     self->file->name, 1 << (MAX_WINDOW_LOG - 20));
}

static Status start_gzip(Decompressor *self, Error *error) {
    return inflateInit2(&self->gzip, 16 + MAX_WBITS) == Z_OK ? STATUS_OK
                                                             : damaged(self, "zlib cannot start", error);
}

static Status read_gzip(Decompressor *self, uint8_t *out, size_t size_bytes, size_t *read_bytes,
                        Error *error) {
    TRY(refill(self, error));
    z_stream *gzip = &self->gzip;
    gzip->next_in = (uint8_t *)self->stored.data;
    gzip->avail_in = (uInt)self->stored.size;
    gzip->next_out = out;
    gzip->avail_out = (uInt)MIN(size_bytes, INT_MAX);
    int result = inflate(gzip, Z_NO_FLUSH);
    self->stored = (Bytes){gzip->next_in, gzip->avail_in};
    *read_bytes = (size_t)(gzip->next_out - out);
    if (result == Z_STREAM_END) { /* another member may follow */
        self->ended = has_taken_all(self);
        result = inflateReset(gzip);
    }
    if (result == Z_BUF_ERROR)
        return cut_off(self, error);
    return result == Z_OK ? STATUS_OK : damaged(self, gzip->msg, error);
}

static Status start_xz(Decompressor *self, Error *error) {
    uint64_t limit_bytes = (1 << MAX_WINDOW_LOG) + BLOCK_BYTES; /* which counts its other state too */
    return lzma_stream_decoder(&self->xz, limit_bytes, LZMA_CONCATENATED) == LZMA_OK
               ? STATUS_OK
               : damaged(self, "liblzma cannot start", error);
}

static Status read_xz(Decompressor *self, uint8_t *out, size_t size_bytes, size_t *read_bytes, Error *error) {
    TRY(refill(self, error));
    lzma_stream *xz = &self->xz;
    xz->next_in = self->stored.data;
    xz->avail_in = self->stored.size;
    xz->next_out = out;
    xz->avail_out = size_bytes;
    lzma_ret result = lzma_code(xz, self->stored.size ? LZMA_RUN : LZMA_FINISH);
    self->stored = (Bytes){xz->next_in, xz->avail_in};
    *read_bytes = size_bytes - xz->avail_out;
    self->window_bytes = lzma_memusage(xz);
    self->ended = result == LZMA_STREAM_END;
    switch (result) {
    case LZMA_OK:
    case LZMA_STREAM_END: return STATUS_OK;
    case LZMA_MEMLIMIT_ERROR: return refuse_window(self, error);
    case LZMA_MEM_ERROR: return damaged(self, "there is no memory for its window", error);
    case LZMA_BUF_ERROR: return cut_off(self, error);
    default: return damaged(self, NULL, error);
    }
}

static Status start_zstd(Decompressor *self, Error *error) {
    self->zstd = ZSTD_createDStream();
    return self->zstd &&
                   !ZSTD_isError(ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG))
               ? STATUS_OK
               : damaged(self, "libzstd cannot start", error);
}

static Status read_zstd(Decompressor *self, uint8_t *out, size_t size_bytes, size_t *read_bytes,
                        Error *error) {
    TRY(refill(self, error));
    ZSTD_inBuffer input = {self->stored.data, self->stored.size};
    ZSTD_outBuffer output = {.size = size_bytes};
    output.dst = out;
    size_t result = ZSTD_decompressStream(self->zstd, &output, &input);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return refuse_window(self, error);
    if (ZSTD_isError(result))
        return damaged(self, ZSTD_getErrorName(result), error);
    self->stored = (Bytes){self->stored.data + input.pos, input.size - input.pos};
    *read_bytes = output.pos;
    self->window_bytes = ZSTD_sizeof_DStream(self->zstd);
    self->ended = result == 0 && has_taken_all(self);
    return !self->ended && has_taken_all(self) && output.pos < size_bytes ? cut_off(self, error) : STATUS_OK;
}

static la_ssize_t feed_archive(struct archive *archive G_GNUC_UNUSED, void *context, const void **block) {
    Decompressor *self = context;
    self->stored.size = 0;
    *block = self->block;
    return refill(self, &self->failure) == STATUS_OK ? (la_ssize_t)self->stored.size : -1;
}

static Status archive_failed(const Decompressor *self, Error *error) {
    return damaged(self, archive_error_string(self->archive), error);
}

/* The other methods of zip may ask for any amount of memory. Druid lacks them too. */
static Status check_zip_method(const Decompressor *self, Error *error) {
    const char *format = archive_format_name(self->archive); /* such as "ZIP 2.0 (deflation)" */
    if (archive_format(self->archive) != ARCHIVE_FORMAT_ZIP || g_str_has_suffix(format, "(deflation)") ||
        g_str_has_suffix(format, "(uncompressed)"))
        return STATUS_OK;
    error_format(error, STATUS_UNSUPPORTED, "%s is %s, but Henge reads only zip's usual method, deflate",
                 self->file->name, format);
    return error_hint(error, "Unpack it first.");
}

/* Moves to the next member that is a user's file, and not a folder or something that macOS added. */
static Status next_member(Decompressor *self, bool *found, Error *error) {
    for (;;) {
        struct archive_entry *entry;
        int result = archive_read_next_header(self->archive, &entry);
        *found = result != ARCHIVE_EOF;
        if (result < ARCHIVE_WARN)
            return archive_failed(self, error);
        if (!*found)
            return STATUS_OK;
        TRY(check_zip_method(self, error));
        const char *name = archive_entry_pathname(entry);
        if (archive_entry_filetype(entry) == AE_IFREG && !(name && g_str_has_prefix(name, "__MACOSX/")))
            return STATUS_OK;
    }
}

/* Left to choose, libarchive would undo layer after layer, of which only the last shows in the output. */
static Status start_archive(Decompressor *self, Error *error) {
    struct archive *archive = self->archive = archive_read_new();
    int filter = self->method->archive_filter;
    if (filter == ARCHIVE_FILTER_NONE) {
        archive_read_support_format_zip_streamable(archive);
    } else {
        archive_read_support_format_raw(archive);
        archive_read_support_format_empty(archive);
    }
    /* A file that fails in its first block opens as an empty one, and only the message tells. */
    if (archive_read_append_filter(archive, filter) != ARCHIVE_OK ||
        archive_read_open(archive, self, NULL, feed_archive, NULL) != ARCHIVE_OK ||
        archive_error_string(archive))
        return archive_failed(self, error);
    bool found;
    TRY(next_member(self, &found, error));
    self->ended = !found;
    return STATUS_OK;
}

static Status read_archive(Decompressor *self, uint8_t *out, size_t size_bytes, size_t *read_bytes,
                           Error *error) {
    la_ssize_t result = archive_read_data(self->archive, out, size_bytes);
    if (result < 0)
        return archive_failed(self, error);
    *read_bytes = (size_t)result;
    self->ended = result == 0;
    bool another = false;
    if (self->ended)
        TRY(next_member(self, &another, error));
    if (!another)
        return STATUS_OK;
    if (g_regex_match_simple("(?i)\\.(xls[xm]|ods|numbers)$", self->file->name, 0, 0)) {
        error_format(error, STATUS_UNSUPPORTED, "%s is a spreadsheet", self->file->name);
        return error_hint(error, "Save it as CSV in UTF-8.");
    }
    error_format(error, STATUS_UNSUPPORTED, "%s is an archive of several files", self->file->name);
    return error_hint(error, "Unpack it, and load the folder.");
}

static const Method methods[] = {
    {"1f8b*", start_gzip, read_gzip},
    {"fd377a585a00*", start_xz, read_xz},
    {"28b52ffd*", start_zstd, read_zstd},
    {"5?2a4d18*", start_zstd, read_zstd}, /* a frame to skip, with which pzstd starts */
    {"425a683?314159265359*", start_archive, read_archive, ARCHIVE_FILTER_BZIP2},
    {"425a683?177245385090*", start_archive, read_archive, ARCHIVE_FILTER_BZIP2}, /* empty */
    {"04224d18*", start_archive, read_archive, ARCHIVE_FILTER_LZ4},
    {"02214c18*", start_archive, read_archive, ARCHIVE_FILTER_LZ4},  /* its older frame */
    {"504b0304*", start_archive, read_archive, ARCHIVE_FILTER_NONE}, /* zip */
    {"504b0506*", start_archive, read_archive, ARCHIVE_FILTER_NONE}, /* empty */
};

static Status find_method(InputFile *file, const Method **out, Error *error) {
    uint8_t head[10];
    char hex[2 * sizeof head + 1] = "";
    size_t size_bytes = MIN(sizeof head, file->size_bytes);
    if (size_bytes)
        TRY(file->read(file, 0, size_bytes, head, error));
    for (size_t i = 0; i < size_bytes; i++)
        g_snprintf(hex + 2 * i, 3, "%02x", head[i]);
    *out = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (g_pattern_match_simple(methods[i].magic, hex))
            *out = &methods[i];
    return STATUS_OK;
}

/* Each of these accepts a state that was never started. */
static void close_decompressor(void *context) {
    Decompressor *self = context;
    inflateEnd(&self->gzip);
    lzma_end(&self->xz);
    ZSTD_freeDStream(self->zstd);
    archive_read_free(self->archive);
}

Status decompressor_open(InputFile *file, Arena *arena, Decompressor **out, Error *error) {
    const Method *method;
    *out = NULL;
    TRY(find_method(file, &method, error));
    if (!method)
        return STATUS_OK;
    Decompressor *self = *out = arena_new(arena, Decompressor);
    *self = (Decompressor){method, file, .block = arena_alloc(arena, MIN(BLOCK_BYTES, file->size_bytes))};
    arena_defer(arena, close_decompressor, self);
    return method->start(self, error);
}

Status decompressor_read(Decompressor *decompressor, uint8_t *out, size_t size_bytes, size_t *read_bytes,
                         Error *error) {
    return decompressor->method->read(decompressor, out, size_bytes, read_bytes, error);
}

bool decompressor_ended(const Decompressor *decompressor) { return decompressor->ended; }
uint64_t decompressor_position(const Decompressor *decompressor) { return decompressor->position; }
size_t decompressor_window_bytes(const Decompressor *decompressor) { return decompressor->window_bytes; }
