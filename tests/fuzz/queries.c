/* queries.c: the targets that plan and run a query. */
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include "broker/native/native.h"
#include "broker/sql/sql.h"
#include "common/base/file.h"
#include "common/base/json.h"
#include "common/segment/format.h"
#include "tests/fuzz/stand_in.h"
#include "tests/probes/swap.h"

void fuzz_sql(Bytes input) { stand_in_serve(sql_post, (Scene){input, "text/plain"}); }
void fuzz_native(Bytes input) { stand_in_serve(native_post, (Scene){input}); }
void fuzz_fragment(Bytes input) { stand_in_run_fragment(input); }

void fuzz_frame(Bytes input) {
    Bytes sql = bytes_of_text(take_until(&input, '\0'));
    stand_in_serve(sql_post, (Scene){sql, "text/plain", .forged_frame = input});
}

void fuzz_expression(Bytes input) {
    g_autoptr(json_t) query =
        json_pack("{s:s, s:s, s:s, s:[s], s:[{s:s, s:s, s:s%}]}", "queryType", "scan", "dataSource", "mixed",
                  "intervals", "2024/2025", "columns", "v", "virtualColumns", "type", "expression", "name",
                  "v", "expression", input.data, input.size);
    g_autofree char *body = json_dumps(query, JSON_COMPACT);
    if (body)
        fuzz_native(bytes_of_text(text_of(body)));
}

/* Every part of a segment matches its checksum, whatever was done to it. */
SWAP(uint64_t, checksum_of, Bytes bytes) { return 0; }

/* A mapping ends where it was asked to, and not with its last page. */
enum { MARGIN_BYTES = 1 << 16 };

SWAP(void *, mmap, void *at, size_t size, int protection, int flags, int file, off_t offset) {
    if (at)
        return REAL(mmap)(at, size, protection, flags, file, offset);
    char *start = REAL(mmap)(at, size + MARGIN_BYTES, protection, flags, file, offset);
    if (start != MAP_FAILED)
        ASAN_POISON_MEMORY_REGION(start + size, MARGIN_BYTES);
    return start;
}

SWAP(int, munmap, void *start, size_t size) {
    ASAN_UNPOISON_MEMORY_REGION(start, size + MARGIN_BYTES);
    return REAL(munmap)(start, size + MARGIN_BYTES);
}

void fuzz_segment(Bytes input) {
    static const char *const queries[] = {
        "SELECT * FROM t",
        "SELECT c, COUNT(*), MAX(__time) FROM t GROUP BY 1",
        "SELECT FLOOR(__time TO HOUR), COUNT(c), SUM(CAST(c AS DOUBLE)) FROM t WHERE c > '1' GROUP BY 1",
        "SELECT SUM(c), MIN(c), MAX(c) FROM t WHERE c IN (1, 3, 7)",
        "SELECT c FROM t WHERE c IS NULL OR c = '3' ORDER BY c DESC LIMIT 3",
    };
    g_auto(Arena) arena = {0};
    const char *path = work_path(&arena, arena_printf(&arena, "scratch/%d.segment", getpid()));
    g_autoptr(Segment) segment = NULL;
    Error error;
    if (file_write(path, input, FILE_CACHED, &error) != STATUS_OK)
        g_error("%s", error.message);
    check_outcome(segment_open(path, &segment, &error), &error);
    for (size_t i = 0; segment && i < G_N_ELEMENTS(queries); i++)
        stand_in_serve(sql_post, (Scene){bytes_of_text(text_of(queries[i])), "text/plain", segment});
}
