#include "coordinator/storage/checkpoint.h"

#include <stdlib.h>

#include "common/base/log.h"
#include "common/catalog/archive/archive.h"

static int compare_live_seqs(const void *a, const void *b) {
    uint64_t left = ((const Manifest *)a)->live_seq, right = ((const Manifest *)b)->live_seq;
    return (left > right) - (left < right);
}

static Archive archive_of(Follower *follower, Arena *arena) {
    g_auto(Locked) locked = lock_to_read(&follower->lock);
    CommitRecords records = timeline_commits(follower->timeline, NULL, arena);
    Archive archive = {follower->cluster_id,
                       follower->seq,
                       follower->expired_seq,
                       follower->last_ticket,
                       arena_array(arena, Manifest, records.count),
                       records.count};
    for (size_t i = 0; i < records.count; i++)
        archive.commits[i] = manifest_of_commit(records.items[i].commit, arena);
    qsort(archive.commits, archive.commit_count, sizeof *archive.commits, compare_live_seqs);
    return archive;
}

Status checkpoint_write(Follower *follower, Store *store, Error *error) {
    TRY(follower_refresh(follower, false, error));
    g_auto(Arena) arena = {0};
    Archive archive = archive_of(follower, &arena);
    TRY(archive_write(store, &archive, error));
    log_info("wrote a checkpoint", log_number("seq", archive.seq),
             log_number("commits", archive.commit_count));
    return STATUS_OK;
}
