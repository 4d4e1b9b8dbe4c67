/* Stages between one source and its sinks, as plain data. The compiler or the loader builds it. */
#pragma once

#include "runtime/vm/program.h"

/* The numbers are those of program files. */
typedef enum lr_stage_kind {
    LR_STAGE_SOURCE,
    LR_STAGE_WRANGLER,
    LR_STAGE_PROJECTION,
    LR_STAGE_COLLECTOR, /* gets what its inputs reject, not what they emit */
    LR_STAGE_SINK,
    LR_STAGE_KIND_COUNT,
} lr_stage_kind;

#define LR_OF(kind) (1U << LR_STAGE_##kind)
#define LR_OF_ENDS (LR_OF(SOURCE) | LR_OF(SINK))

/* tag, name, the kinds of stage that take it from an export's property of that name */
#define LR_SETTINGS(X)                                                                             \
    X(ADDRESS, "address", 0)                                                                       \
    X(UNUSABLE_REASON, "obstacle", 0) /* why the address cannot be used */                         \
    X(SCHEMA, "schema", LR_OF_ENDS | LR_OF(WRANGLER))                                              \
    X(FORMAT, "format", LR_OF_ENDS)                                                                \
    X(DELIMITER, "delimiter", LR_OF_ENDS)                                                          \
    X(SKIP_HEADER, "skipHeader", LR_OF(SOURCE))                                                    \
    X(QUOTES, "enableQuotedValues", LR_OF(SOURCE))                                                 \
    X(ENCODING, "fileEncoding", LR_OF(SOURCE))                                                     \
    X(PATH_FIELD, "pathField", LR_OF(SOURCE))                                                      \
    X(NAME_ONLY, "filenameOnly", LR_OF(SOURCE))                                                    \
    X(FIELD, "field", LR_OF(WRANGLER))                                                             \
    X(ON_ERROR, "on-error", LR_OF(WRANGLER))                                                       \
    X(DROP, "drop", LR_OF(PROJECTION))                                                             \
    X(KEEP, "keep", LR_OF(PROJECTION))                                                             \
    X(RENAME, "rename", LR_OF(PROJECTION))                                                         \
    X(CONVERT, "convert", LR_OF(PROJECTION))                                                       \
    X(MESSAGE_FIELD, "messageField", LR_OF(COLLECTOR))                                             \
    X(CODE_FIELD, "codeField", LR_OF(COLLECTOR))                                                   \
    X(STAGE_FIELD, "stageField", LR_OF(COLLECTOR))                                                 \
    X(WRITE_HEADER, "writeHeader", LR_OF(SINK))                                                    \
    X(SUFFIX, "suffix", LR_OF(SINK))

#define LR_SETTING_TAG(tag, ...) LR_SETTING_##tag,
typedef enum lr_setting { LR_SETTINGS(LR_SETTING_TAG) LR_SETTING_COUNT } lr_setting;

extern const char *const lr_setting_names[LR_SETTING_COUNT];

/* Stands in an address for a Google Cloud project that the export does not name. */
#define LR_UNNAMED_PROJECT "auto-detect"

/* Its texts have a NUL after them unless they are empty, which stands for not set. */
typedef struct lr_stage {
    lr_stage_kind kind;
    lr_text name;
    const uint32_t *inputs; /* earlier stages; a sink without any is left out */
    uint32_t input_count;
    lr_text settings[LR_SETTING_COUNT];
    lr_program *recipe;       /* of a Wrangler stage */
    lr_program *precondition; /* optional: filters the rows that it is to skip */
    uint32_t input_capacity;
} lr_stage;

typedef struct lr_stage_graph {
    lr_context *cx;   /* its arena holds everything here but the programs */
    lr_stage *stages; /* the source, and then the others */
    uint32_t stage_count;
} lr_stage_graph;

enum { LR_MAX_STAGES = 1000 };

lr_stage_graph *lr_stage_graph_new(void);
void lr_stage_graph_free(lr_stage_graph *pipeline);

/* Has the program freed with the pipeline, or at once if this fails. */
lr_status lr_stage_graph_adopt(lr_stage_graph *pipeline, lr_program *program);

/* Leaves one Wrangler stage, between a source and a sink that have no address. The source has the
 * schema of the stage's input. Gives LR_USAGE if there is no such stage. */
lr_status lr_stage_graph_isolate(lr_stage_graph *pipeline, const char *name, lr_fault *fault);

static inline bool lr_stage_has(const lr_stage *stage, lr_setting setting)
{
    return stage->settings[setting].length > 0;
}

static inline bool lr_stage_says(const lr_stage *stage, lr_setting setting, const char *word)
{
    return lr_text_is_word(stage->settings[setting], word);
}

/* The `.lbc` format. The programs of a pipeline that was read still need linking. */
bool lr_is_stage_graph_file(lr_text bytes);
lr_status lr_stage_graph_write(const lr_stage_graph *pipeline, lr_buffer *out, lr_fault *fault);
lr_status lr_stage_graph_read(lr_text bytes, const lr_limits *limits, lr_stage_graph **out,
                              lr_fault *fault);
