#include "common/storage/xml.h"

#include <expat.h>

typedef struct {
    GString *path, *text;
    XmlVisit visit;
    void *context;
} Walk;

static void on_start(void *context, const char *name, const char **attributes G_GNUC_UNUSED) {
    Walk *walk = context;
    g_string_append_printf(walk->path, "/%s", name);
    g_string_truncate(walk->text, 0);
}

static void on_text(void *context, const char *text, int length) {
    g_string_append_len(((Walk *)context)->text, text, length);
}

static void on_end(void *context, const char *name) {
    Walk *walk = context;
    walk->visit(walk->context, walk->path->str + 1, walk->text->str);
    g_string_truncate(walk->path, walk->path->len - strlen(name) - 1);
    g_string_truncate(walk->text, 0);
}

bool xml_walk(Bytes document, XmlVisit visit, void *context) {
    /* S3 keeps a slow reply alive with spaces, which XML forbids before its declaration. */
    while (document.size && g_ascii_isspace(*document.data))
        document = (Bytes){document.data + 1, document.size - 1};
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Walk walk = {path, text, visit, context};
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, &walk);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    bool parsed = XML_Parse(parser, (const char *)document.data, document.size, true) == XML_STATUS_OK;
    XML_ParserFree(parser);
    return parsed;
}

typedef struct {
    const char *path;
    char *found;
} Search;

static void keep_first(void *context, const char *path, const char *text) {
    Search *search = context;
    if (!search->found && g_str_equal(path, search->path))
        search->found = g_strdup(text);
}

char *xml_find(Bytes document, const char *path) {
    Search search = {.path = path};
    xml_walk(document, keep_first, &search);
    return search.found;
}
