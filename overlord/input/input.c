#include "overlord/input/input.h"

#include "common/base/file.h"

typedef struct {
    InputFile file;
    Descriptor descriptor;
} DiskFile;

static Status read_disk(InputFile *file, uint64_t offset, size_t size_bytes, void *out, Error *error) {
    return file_read_at(((DiskFile *)file)->descriptor, offset, size_bytes, out, file->name, error);
}

static void close_disk(void *file) { descriptor_close(((DiskFile *)file)->descriptor); }

InputFile *input_file_of_descriptor(Arena *arena, const char *name, int descriptor, uint64_t size_bytes) {
    DiskFile *disk = arena_new(arena, DiskFile);
    *disk = (DiskFile){{name, size_bytes, read_disk}, descriptor};
    arena_defer(arena, close_disk, disk);
    return &disk->file;
}

typedef struct {
    InputFile file;
    const uint8_t *data;
} MemoryFile;

static Status read_memory(InputFile *file, uint64_t offset, size_t size_bytes, void *out,
                          Error *error G_GNUC_UNUSED) {
    if (size_bytes)
        memcpy(out, ((MemoryFile *)file)->data + offset, size_bytes);
    return STATUS_OK;
}

InputFile *input_file_of_bytes(Arena *arena, const char *name, Bytes bytes) {
    MemoryFile *memory = arena_new(arena, MemoryFile);
    *memory = (MemoryFile){{name, bytes.size, read_memory}, bytes.data};
    return &memory->file;
}
