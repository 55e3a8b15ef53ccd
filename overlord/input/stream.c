#include "overlord/input/stream.h"

#include "overlord/input/decompressor.h"
#include "overlord/input/expansion.h"

/* xz by default and zstd up to level 19 have windows of 8 MiB, which every task and sample must take. */
enum { USUAL_WINDOW_BYTES = 9 << 20, STEP_BYTES = 1 << 20 };

struct Stream {
    InputFile *file;
    Decompressor *decompressor; /* NULL for a plain file */
    uint64_t content_bytes;     /* so far */
    Room room;
};

static void close_stream(void *stream) { room_leave(&((Stream *)stream)->room); }

Status stream_open(InputFile *file, RoomPool *pool, size_t memory_bytes, Arena *arena, Stream **out,
                   Error *error) {
    Stream *stream = *out = arena_new(arena, Stream);
    *stream = (Stream){file, .room = {.pool = pool ? pool : arena_new(arena, RoomPool),
                                      .limit_bytes = MAX(memory_bytes, USUAL_WINDOW_BYTES)}};
    arena_defer(arena, close_stream, stream);
    return decompressor_open(file, arena, &stream->decompressor, error);
}

/* Only the part that has been filled counts, so a small file may name a large window. */
static Status make_room_for_window(Stream *stream, Error *error) {
    size_t window_bytes = decompressor_window_bytes(stream->decompressor);
    size_t filled_bytes = MIN(window_bytes, stream->content_bytes);
    if (filled_bytes <= stream->room.limit_bytes)
        return room_make(&stream->room, filled_bytes, error);
    error_format(error, STATUS_LIMIT,
                 "it was compressed with a window of %zu MiB, but the memory setting allows %zu MiB",
                 window_bytes >> 20, stream->room.limit_bytes >> 20);
    return error_hint(error, "Raise the overlord's memory, or compress the file at a lower level.");
}

Status stream_read(Stream *stream, void *out, size_t size_bytes, size_t *read_bytes, Error *error) {
    InputFile *file = stream->file;
    if (!stream->decompressor) {
        *read_bytes = MIN(size_bytes, file->size_bytes - stream->content_bytes);
        if (*read_bytes)
            TRY(file->read(file, stream->content_bytes, *read_bytes, out, error));
        stream->content_bytes += *read_bytes;
        return STATUS_OK;
    }
    for (*read_bytes = 0; *read_bytes < size_bytes && !decompressor_ended(stream->decompressor);) {
        size_t part_bytes;
        TRY(decompressor_read(stream->decompressor, (uint8_t *)out + *read_bytes,
                              MIN(size_bytes - *read_bytes, STEP_BYTES), &part_bytes, error));
        *read_bytes += part_bytes;
        stream->content_bytes += part_bytes;
        if (expansion_check(file->size_bytes, stream->content_bytes, error) != STATUS_OK ||
            make_room_for_window(stream, error) != STATUS_OK)
            return error_prefix(error, "%.400s", file->name);
    }
    return STATUS_OK;
}

uint64_t stream_position(const Stream *stream) {
    return stream->decompressor ? decompressor_position(stream->decompressor) : stream->content_bytes;
}
