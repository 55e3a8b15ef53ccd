/* cell.h: one value as the input has it, before the spec gives it a type. The JSON shim includes this too. */
#pragma once

#include <stdint.h>

typedef enum {
    CELL_NULL,
    CELL_BOOL, /* as_long is 0 or 1 */
    CELL_LONG,
    CELL_DOUBLE,
    CELL_STRING, /* `size` bytes of valid UTF-8 */
    CELL_LIST,   /* `size` items */
    CELL_OBJECT, /* `size` members: items[2i] is a name and items[2i + 1] its value */
} CellKind;

/* Zeroed, it is null. It borrows what it points to. */
typedef struct Cell {
    CellKind kind;
    uint32_t size;
    union {
        int64_t as_long;
        double as_double;
        const char *chars;
        const struct Cell *items;
    };
} Cell;
