/* xml.h: reads the small XML documents with which S3 answers. */
#pragma once

#include "common/base/bytes.h"
#include "common/base/status.h"

/* Called at the end of each element, with its path from the root, such as "Error/Code", and its text. */
typedef void (*XmlVisit)(void *context, const char *path, const char *text);

/* Returns whether the document is well-formed. */
bool xml_walk(Bytes document, XmlVisit visit, void *context);

/* The text of the first element at `path`, or NULL. Free it with g_free. */
char *xml_find(Bytes document, const char *path);
