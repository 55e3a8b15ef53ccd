/* format.h: a spec's inputFormat, and what each format implements.
 *
 * A file is read in *splits*. Finding the next split is serial and should be cheap; reading one runs on any
 * thread, beside others of the same file. Where a file is split may depend on the file and on the request,
 * but not on timing, because the order of splits is the order of rows. */
#pragma once

#include "common/base/buffer.h"
#include "overlord/format/records.h"
#include "overlord/input/input.h"
#include "overlord/input/room.h"
#include "overlord/parsing/keys.h"

enum { INPUT_MAX_COLUMNS = 4096 };

typedef struct {
    Names fields;           /* the top-level fields that the task uses; a file need not have them */
    bool discovers;         /* it wants all others too, in the file's order */
    const char *time_field; /* by which a header can be told from a title; NULL for none */
    size_t split_bytes;     /* for text, the size to aim for */
    size_t split_count;     /* where splitting has a cost: how many of this file keep all threads busy */
    size_t memory_bytes;    /* the most that one thread may hold of what cannot be split, such as pages */
    /* Those of `fields` that become strings, and whether the discovered ones do. A number that a double would
     * spell differently, such as a decimal, should then come as its own digits. */
    Names text_fields;
    bool discovers_text;
    Budget *budget;
    /* Puts a sentence in the task's report. Thread-safe. */
    void (*note)(void *context, const char *sentence);
    void *context;
    RoomPool *pool; /* for what `memory_bytes` bounds, shared by all of a task's files */
    bool time_is_optional;
    Names number_fields; /* those of `fields` for which a number and its text are alike */
    /* For a format that drops rows itself, and must account for them: */
    struct Load *load;
    size_t input; /* the file's place in the listing */
} ReadRequest;

static inline bool request_wants_text(const ReadRequest *request, const char *field) {
    return names_contain(request->fields, field) ? names_contain(request->text_fields, field)
                                                 : request->discovers_text;
}

/* Each thread has one, which it passes to next_split and then to read_split. */
typedef struct {
    size_t number;       /* within its file, from 0; set by the caller */
    uint64_t size_bytes; /* its share of the stored file, for progress */
    Buffer content;      /* the format's to use, and kept between splits for its room */
    int64_t first_line;  /* likewise */
} Split;

typedef struct {
    const char *name;
    const Key *keys; /* with "flattenSpec" if the format has nested values; the caller applies it */
    Status (*parse)(SpecParser *parser, const Field *format, const void **options, Error *error);
    /* If set, a file that was found by listing is skipped unless this says that it may hold rows. */
    Status (*recognise)(InputFile *file, bool *recognised, Error *error);
    /* The reader lives in `arena`, which `file` and `request` outlive. Errors name the file. */
    Status (*open)(const void *options, InputFile *file, const ReadRequest *request, Arena *arena,
                   void **reader, Error *error);
    /* One thread at a time. Sets *found to false at the end of the file. */
    Status (*next_split)(void *reader, Split *split, bool *found, Error *error);
    /* Thread-safe. A split may be of any size, as long as reading it takes little memory at a time. */
    Status (*read_split)(void *reader, const Split *split, RecordSink *sink, Error *error);
} FormatType;

extern const FormatType json_format, csv_format, tsv_format, regex_format, lines_format, parquet_format;

typedef struct InputFormat {
    const FormatType *type;
    const void *options;
    const struct Flatten *flatten; /* NULL for none */
    const struct Formula *filter;  /* likewise; only the rows that pass it are input */
} InputFormat;

MUST_USE Status format_parse(SpecParser *parser, const Field *field, InputFormat *out, Error *error);
