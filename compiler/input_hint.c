/* A recipe that parses `body` before it needs any other column is given lines, or whole files. One
 * that starts from `message` is given a queue's messages. Any other is given columns, except that a
 * workbook or an Avro file is given whole to one that parses its bytes, or needs only `body` and
 * takes that as bytes. */
#include "compiler/input_hint.h"

#include "compiler/infer/analysis.h"

/* Removing another column does not count: recipes often drop a file source's `offset` first. */
static bool is_other_column(const lr_program *program, const lr_read *read)
{
    const lr_mention at = read->mention;
    /* Neither does a column that an expression asks `this` for, which may well be missing. */
    const bool is_asked_for =
        at.block > 0 && program->code.blocks[at.block].instructions[at.item].op == LR_OP_CONSTANT;
    return read->use != LR_USE_REMOVAL && read->use != LR_USE_VARIABLE && !is_asked_for &&
           !lr_text_is_word(read->name, "body");
}

static bool needs_other_column(const lr_program *program, const lr_step_facts *facts)
{
    for (uint32_t i = 0; i < facts->reads.count; i++)
        if (is_other_column(program, &facts->reads.items[i]))
            return true;
    return false;
}

/* The read of the step's first argument, if that is the column with this name; or NULL. */
static const lr_read *source_named(const lr_step_facts *facts, const char *name)
{
    const lr_read *read = facts->reads.count > 0 ? facts->reads.items : NULL;
    const bool is_source =
        read && read->mention.param == 0 && read->mention.block == 0 && read->use != LR_USE_REMOVAL;
    return is_source && lr_text_is_word(read->name, name) ? read : NULL;
}

static lr_status find_parser(lr_analysis *analysis, lr_input_hint *out)
{
    const lr_program *program = analysis->program;
    for (uint32_t step = 0; step < program->step_count; step++) {
        const lr_definition *old =
            lr_row_type_column(&analysis->row, LR_TEXT("body"), true).definition;
        const bool is_untouched = old && old->step == LR_NO_STEP && !old->is_read;
        const lr_step_facts *facts = NULL;
        LR_TRY(lr_analyse_step(analysis, &facts));
        if (step == 0 && source_named(facts, "message")) {
            out->format = LR_FROM_MESSAGE;
            break;
        }
        if (facts->parses.format != LR_FROM_DEFAULT && source_named(facts, "body")) {
            /* The parser may say where records end only if no step has seen them as plain lines. */
            *out = is_untouched ? facts->parses : (lr_input_hint){ facts->parses.format };
            out->body_may_be_column = true;
            break;
        }
        if (needs_other_column(program, facts))
            break;
    }
    return LR_OK;
}

typedef struct body_use {
    bool takes_bytes; /* a step would work on `body` if that held a file */
    bool needs_rows;  /* a step needs another column of the input, or `body` as something else */
} body_use;

static bool is_from_input(const lr_read *read)
{
    return read->column.definition && read->column.definition->step == LR_NO_STEP;
}

static void note_read(const lr_program *program, uint32_t step, const lr_read *read, body_use *use)
{
    if (!is_from_input(read) || read->use == LR_USE_REMOVAL)
        return;
    if (!lr_text_is_word(read->name, "body")) {
        use->needs_rows |= is_other_column(program, read) && !read->is_optional &&
                           !lr_text_is_word(read->name, "offset");
        return;
    }
    const lr_directive *directive = program->steps[step].directive;
    const bool is_argument = directive && read->mention.param >= 0 && read->mention.block == 0;
    const lr_types accepts = is_argument ? directive->params[read->mention.param].accepts : 0;
    if (accepts == 0 || (accepts & LR_A(BYTES)))
        use->takes_bytes = true;
    else
        use->needs_rows = true;
}

static bool has_binary_parser(const lr_program *program)
{
    for (uint32_t step = 0; step < program->step_count; step++) {
        const lr_directive *directive = program->steps[step].directive;
        if (directive && (directive->traits & LR_PARSES_BYTES))
            return true;
    }
    return false;
}

/* `body` may have come under another name, even by a step that does not mention it. */
static bool parses_file(const lr_step_facts *facts, body_use use)
{
    if (facts->parses.format != LR_FROM_BLOB || facts->reads.count == 0)
        return false;
    const lr_read *source = &facts->reads.items[0];
    if (is_from_input(source))
        return lr_text_is_word(source->name, "body");
    return use.takes_bytes || !use.needs_rows;
}

static lr_status find_use_as_file(lr_analysis *analysis, bool *out)
{
    const lr_program *program = analysis->program;
    const bool may_parse = has_binary_parser(program);
    body_use use = { 0 };
    for (uint32_t step = 0; step < program->step_count && (may_parse || !use.needs_rows); step++) {
        const lr_step_facts *facts = NULL;
        if (step < analysis->steps.count)
            facts = &analysis->steps.items[step];
        else
            LR_TRY(lr_analyse_step(analysis, &facts));
        *out = parses_file(facts, use);
        if (*out)
            return LR_OK;
        for (uint32_t i = 0; i < facts->reads.count; i++)
            note_read(program, step, &facts->reads.items[i], &use);
    }
    *out = use.takes_bytes && !use.needs_rows;
    return LR_OK;
}

lr_status lr_choose_input_hint(const lr_program *program, lr_input_hint *out)
{
    *out = (lr_input_hint){ 0 };
    lr_analysis *analysis = lr_analysis_new(program, (lr_analysis_options){ .guesses = true });
    lr_status status = analysis ? find_parser(analysis, out) : LR_NOMEM;
    if (status == LR_OK && out->format == LR_FROM_DEFAULT)
        status = find_use_as_file(analysis, &out->body_may_be_file);
    lr_analysis_free(analysis);
    return status;
}
