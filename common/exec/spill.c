#include "common/exec/spill.h"

#define FILE_NAME "a spill file"

void spill_file_clear(SpillFile *file) {
    if (file->is_open) {
        descriptor_close(file->descriptor);
        file->spill_area->disk.used_bytes -= file->size_bytes;
    }
    *file = (SpillFile){file->spill_area};
}

static Status create(SpillFile *file, Error *error) {
    TRY(folder_create(file->spill_area->folder, error));
    if (scratch_file_open(file->spill_area->folder, &file->descriptor, error) != STATUS_OK)
        return error_prefix(error, "%s", file->spill_area->node);
    file->is_open = true;
    return STATUS_OK;
}

Status spill_write(SpillFile *file, Bytes bytes, Error *error) {
    if (!file->is_open)
        TRY(create(file, error));
    SpillArea *spill_area = file->spill_area;
    file->size_bytes += bytes.size;
    spill_area->disk.used_bytes += bytes.size;
    if (budget_exceeded(&spill_area->disk)) {
        error_format(error, STATUS_LIMIT,
                     "the query needs more room on disk than the spill-limit setting of %s allows",
                     spill_area->node);
        return error_hint(error, "Narrow the query, or raise --spill-limit or --memory.");
    }
    return file_write_all(file->descriptor, bytes, FILE_NAME, error) == STATUS_OK
               ? STATUS_OK
               : error_prefix(error, "%s", spill_area->node);
}

Status spill_read(const SpillFile *file, Extent extent, void *out, Error *error) {
    return file_read_at(file->descriptor, extent.offset, extent.size_bytes, out, FILE_NAME, error);
}
