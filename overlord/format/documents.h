/* documents.h: cells as the documents of arrays and JSON, and back. */
#pragma once

#include "overlord/format/records.h"

/* The type that a cell other than null has by nature. */
ValueType cell_type(const Cell *cell);

/* A flat vector of TYPE_JSON. */
Vector documents_of_cells(const Cell *cells, size_t count, Arena *arena);

/* A string with its JSON text. */
Cell cell_as_json(const Cell *cell, Arena *arena);

/* Its strings point into the document. */
Cell cell_of_document(Text document, Arena *arena);
