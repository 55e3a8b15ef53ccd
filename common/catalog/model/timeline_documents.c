/* timeline_documents.c: the versions of each document, as far as a snapshot or an undo may ask for them. */
#include "common/catalog/model/timeline_state.h"

static int compare_documents(gconstpointer a, gconstpointer b) {
    const Document *left = a, *right = b;
    int order = strcmp(left->kind, right->kind);
    return order ? order : strcmp(left->name, right->name);
}

GTree *versions_new(void) { return g_tree_new(compare_documents); }

void versions_add(Timeline *timeline, Held *held) {
    Documents documents = held->commit->documents;
    held->versions = g_new(Version, documents.count);
    for (size_t i = 0; i < documents.count; i++) {
        Version *version = &held->versions[i];
        *version =
            (Version){&documents.items[i], held, g_tree_lookup(timeline->documents, &documents.items[i])};
        held->uses += !version->document->deleted;
        /* While an earlier version is on record, so must this one be, or a new follower would revive that. */
        if (version->older) {
            version->older->newer = version;
            held->uses++;
        }
        g_tree_replace(timeline->documents, &documents.items[i], version);
    }
}

void versions_age(Timeline *timeline, const Held *held) {
    for (size_t i = 0; i < held->commit->documents.count; i++) {
        const Version *older = held->versions[i].older;
        if (older && !older->document->deleted)
            held_release(timeline, older->held);
    }
}

void versions_remove(Timeline *timeline, const Held *held) {
    for (size_t i = 0; i < held->commit->documents.count; i++) {
        Version *newer = held->versions[i].newer;
        if (newer) {
            newer->older = NULL;
            held_release(timeline, newer->held);
        } else {
            g_tree_remove(timeline->documents, held->versions[i].document);
        }
    }
}

static const Document *document_at(const Version *version, uint64_t seq) {
    while (version && version->held->commit->live_seq > seq)
        version = version->older;
    return version && !version->document->deleted ? version->document : NULL;
}

const Document *timeline_document(const Timeline *timeline, const char *kind, const char *name,
                                  uint64_t seq) {
    return document_at(g_tree_lookup(timeline->documents, &(Document){kind, name}), seq);
}

Documents timeline_documents(const Timeline *timeline, const char *kind, uint64_t seq, Arena *arena) {
    Documents found = {0};
    for (GTreeNode *node = g_tree_lower_bound(timeline->documents, &(Document){kind, ""});
         node && g_str_equal(((const Document *)g_tree_node_key(node))->kind, kind);
         node = g_tree_node_next(node)) {
        const Document *document = document_at(g_tree_node_value(node), seq);
        if (document)
            arena_append(arena, found.items, found.count, *document);
    }
    return found;
}
