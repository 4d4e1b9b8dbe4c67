/* liblariat: runs Wrangler recipes inside another program.
 *
 * Load a program once, make a runner for each thread, and push input to it. Rows and rejections
 * come back through the runner's receivers before the push returns. The library never prints or
 * exits, and needs no initialisation. It starts no threads unless JavaScript is turned on.
 *
 * Arguments are borrowed for the length of the call. A struct that the library hands out may gain
 * members at its end, and an enum may gain values, so never copy one by its size. */
#ifndef LARIAT_H
#define LARIAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LARIAT_API __attribute__((visibility("default")))

typedef enum lariat_status {
    LARIAT_OK = 0,
    LARIAT_BAD_PROGRAM = 1, /* the recipe, program file or schema is bad */
    LARIAT_BAD_USAGE = 2,   /* an option is bad, or the call is out of turn */
    LARIAT_STOPPED = 3,     /* a receiver gave false, or lariat_runner_stop was called */
    LARIAT_BAD_INPUT = 4,   /* the input as a whole cannot be read; a bad record is a rejection */
    LARIAT_NO_MEMORY = 5
} lariat_status;

/* Such as "0.1.0". */
LARIAT_API const char *lariat_version(void);

/* ---- Programs ---- */

/* One thread sets options and loads. Once loaded, any number of threads may share it. */
typedef struct lariat_program lariat_program;

/* NULL if memory runs out. Free a program after its runners; freeing NULL does nothing. */
LARIAT_API lariat_program *lariat_program_new(void);
LARIAT_API void lariat_program_free(lariat_program *program);

/* Before loading, sets an option of `lariat run`, named without its dashes:
 *
 *     define       NAME=VALUE, which fills ${NAME}
 *     resource     NAME=FILE
 *     allow-host   HOST
 *     stage        the one Wrangler stage of a pipeline to run
 *     schema       the schema's JSON itself
 *     max-depth    and every other limit, as a decimal number
 *
 * An export's JavaScript stages are refused unless `max-js-millis` is set, because they need a
 * thread and a handler for SIGURG. One option is the library's own:
 *
 *     stretches    `true` to run it in stretches, with any number of sources and sinks */
LARIAT_API lariat_status lariat_program_set(lariat_program *program, const char *option,
                                            const char *value);

/* Takes recipe text, a `.lbc`, or the export of a pipeline with one source and one sink,
 * whichever the bytes are. The name is for messages. It may be called again until it succeeds. */
LARIAT_API lariat_status lariat_program_load(lariat_program *program, const char *name,
                                             const void *bytes, size_t size);

/* For people: why the last call failed, or the warnings of a load; else "". This and the
 * diagnostics last until the next call that changes the program. */
LARIAT_API const char *lariat_program_message(const lariat_program *program);

typedef struct lariat_diagnostic {
    const char *code; /* "L0002" */
    const char *message;
    const char *help; /* may be NULL */
    uint32_t line;    /* both count from 1 */
    uint32_t column;
    bool is_error; /* or else a warning */
} lariat_diagnostic;

/* What the last load found in a recipe, from index 0. NULL after the last. */
LARIAT_API const lariat_diagnostic *lariat_program_diagnostic(const lariat_program *program,
                                                              size_t index);

/* Whether it takes column names from an input's first record. If so, one runner must see each
 * input from its start: an input cannot be split between runners. */
LARIAT_API bool lariat_program_reads_header(const lariat_program *program);

/* Whether it has an operator, such as `group-by`, whose result depends on many records. If so, one
 * runner must see the whole input, or the program must be run in stretches. */
LARIAT_API bool lariat_program_has_operators(const lariat_program *program);

/* For a host that runs the operators itself: a JSON array that describes each stretch of record
 * steps between them. docs/library.md has its form. NULL unless the program was loaded with
 * `stretches`; it lasts as long as the program. */
LARIAT_API const char *lariat_program_stretches(const lariat_program *program);

/* ---- Runners ---- */

/* Rows in input order. Each is a line of JSON, with its line end. */
typedef struct lariat_rows {
    const char *bytes;
    size_t size;
    size_t count;
    const size_t *ends; /* where each row ends in `bytes` */
    /* The position in the input of each row's record, from 1. It is 0 for a row that an operator
     * has held back, which has no one record. */
    const uint64_t *records;
    size_t output; /* of a stretch, from 0; otherwise 0 */
} lariat_rows;

typedef struct lariat_rejection {
    uint64_t record; /* its position in the input, as in lariat_rows */
    uint32_t code;
    uint32_t line;         /* of the recipe; 0 if no directive is to blame */
    const char *directive; /* NULL if none is to blame */
    const char *message;
    /* The record, or the start of one that is past the size limit. A row that has no one record is
     * given as JSON. */
    const char *input;
    size_t input_size;
    const char *json; /* its error record, as `--errors` has it, with the line end */
    size_t json_size;
    const char *stage; /* of an export; NULL if none is to blame */
} lariat_rejection;

/* A receiver gives true to go on. What it is shown lasts until it returns, and it must not call the
 * runner. Rows come in batches, each followed by the rejections among the same records. */
typedef bool lariat_row_receiver(void *user, const lariat_rows *rows);
typedef bool lariat_rejection_receiver(void *user, const lariat_rejection *rejection);

/* For one thread at a time. */
typedef struct lariat_runner lariat_runner;

/* Needs both receivers, and a loaded program with one source and one sink. On failure `*out` is
 * NULL. */
LARIAT_API lariat_status lariat_runner_new(const lariat_program *program,
                                           lariat_row_receiver *on_rows,
                                           lariat_rejection_receiver *on_rejection, void *user,
                                           lariat_runner **out);

/* The same for one of lariat_program_stretches, from 0. A stretch that starts at an operator takes
 * that operator's results, as records. They must come from the same program and version of lariat,
 * and are trusted. */
LARIAT_API lariat_status lariat_runner_new_stretch(const lariat_program *program, size_t stretch,
                                                   lariat_row_receiver *on_rows,
                                                   lariat_rejection_receiver *on_rejection,
                                                   void *user, lariat_runner **out);
LARIAT_API void lariat_runner_free(lariat_runner *runner);

/* Between inputs, sets an option for those to come. Those for reading are named as `lariat run`
 * names them. A switch takes `true` or `false`, and each `null` adds a spelling.
 *
 *     from, delimiter, skip-lines, encoding, no-header, quote, comment, trim, null, sheet,
 *     record-element, source-column
 *     to            jsonl (the default) or typed
 *     source        the input's name, for error records; its extension gives the default `from`
 *     table-schema  the JSON of a schema that each row must fit without loss, or be rejected
 *
 * `table-schema:SINK` is the same for one sink, by its name. */
LARIAT_API lariat_status lariat_runner_set(lariat_runner *runner, const char *option,
                                           const char *value);

/* An input is any number of pushes of one of the two kinds below, and then lariat_runner_end. A
 * failure gives the input up, and every push fails in the same way until the end is called. */

/* The next bytes of a file, cut anywhere. A record that is not yet whole waits for more. */
LARIAT_API lariat_status lariat_runner_push_bytes(lariat_runner *runner, const void *bytes,
                                                  size_t size);

/* Whole records, like a queue's messages. All have been dealt with when this returns, apart from
 * the rows that an operator holds until the end. */
LARIAT_API lariat_status lariat_runner_push_records(lariat_runner *runner,
                                                    const char *const *records, const size_t *sizes,
                                                    size_t count);

/* Deals with what is left, and gives the status of the input as a whole. The next push starts
 * another input, with a header and positions of its own. */
LARIAT_API lariat_status lariat_runner_end(lariat_runner *runner);

/* Gives up the input at hand, or else the next one, even in the middle of a slow record. Its
 * push or its end then gives LARIAT_STOPPED. Any thread or a signal handler may call this. */
LARIAT_API void lariat_runner_stop(lariat_runner *runner);

/* Why the last call that failed did so. It lasts until the next call that changes the runner. */
LARIAT_API const char *lariat_runner_message(const lariat_runner *runner);

/* Records, of which read = emitted + filtered + rejected; and the rows that were made of them. */
typedef struct lariat_counts {
    uint64_t read;
    uint64_t emitted;
    uint64_t filtered;
    uint64_t rejected;
    uint64_t rows;
    uint64_t rejected_rows; /* that failed after an operator, and so have no one record */
} lariat_counts;

/* Over all of the runner's inputs. It lasts as long as the runner, and is kept up to date. */
LARIAT_API const lariat_counts *lariat_runner_counts(const lariat_runner *runner);

#ifdef __cplusplus
}
#endif

#endif
