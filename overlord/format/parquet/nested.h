/* nested.h: puts the entries of a field's leaves back together as lists and objects, a row at a time.
 *
 * The first leaf below a node decides its shape, and every entry that is taken must agree with it, so leaves
 * that contradict each other are an error and never a value in the wrong row. */
#pragma once

#include "overlord/format/parquet/leaf_reader.h"

typedef struct Assembler Assembler;

/* `readers` has one for each leaf of the schema. It reads up to `piece_size` entries of a leaf at once, and
 * is freed with `arena`. */
Assembler *assembler_new(LeafReader *readers, size_t leaf_count, size_t piece_size, Arena *arena);

/* The field's value in the next row, all of it in `arena`. Clears *is_utf8 if some text in it is not. */
MUST_USE Status assembler_read(Assembler *assembler, const SchemaNode *field, Arena *arena, Cell *out,
                               bool *is_utf8, Error *error);

/* After the last row: whether the leaf has another entry, which must start a row. */
MUST_USE Status assembler_finish(Assembler *assembler, size_t leaf, bool *has_more, Error *error);
