#include "compiler/infer/analysis.h"

#include "compiler/infer/inference.h"

static void add_input_column(lr_inference *in, const lr_expected_column *column)
{
    lr_infer_append(in, column->name, LR_NO_MENTION,
                    column->type ? lr_field_types(column->type) : column->types);
    lr_infer_declare(in, column->type);
    if (column->has_scale)
        lr_infer_scale(in, column->scale);
}

static void describe_input(lr_inference *in)
{
    const lr_analysis_options *options = &in->analysis->options;
    const lr_seen_columns *seen =
        options->seen_after ? options->seen_after(options->user, 0) : NULL;
    in->row->is_ordered = true;
    if (options->input) {
        for (uint32_t i = 0; i < options->input->count; i++)
            add_input_column(in, &(lr_expected_column){ options->input->fields[i].name,
                                                        .type = options->input->fields[i].type });
    } else if (options->expected) {
        if (options->expected->is_open)
            lr_infer_unknown_row(in);
        for (uint32_t i = 0; i < options->expected->columns.count; i++)
            add_input_column(in, &options->expected->columns.items[i]);
    } else if (seen) {
        lr_infer_seen_columns(in, seen);
    } else {
        lr_infer_unknown_row(in);
        in->row->may_be_several = false;
    }
}

static void infer_outside_steps(lr_analysis *analysis, void (*infer)(lr_inference *in))
{
    lr_step_facts unused = { .before = analysis->row };
    lr_inference in = { analysis, &analysis->row, &unused, .number = LR_NO_STEP };
    infer(&in);
    lr_infer_finish(&in);
}

lr_analysis *lr_analysis_new(const lr_program *program, lr_analysis_options options)
{
    lr_context *cx = lr_context_new(NULL);
    lr_analysis *analysis = cx ? LR_NEW(&cx->arena, lr_analysis) : NULL;
    if (!analysis) {
        lr_context_free(cx);
        return NULL;
    }
    *analysis =
        (lr_analysis){ program,
                       options,
                       cx,
                       .row = { &analysis->histories, .closed_by = LR_NO_STEP },
                       .assigned_in = LR_NEW_ARRAY(&cx->arena, uint32_t, program->code.name_count),
                       .blocks = LR_NEW_ARRAY(&cx->arena, lr_instruction_facts *,
                                              program->code.block_count) };
    infer_outside_steps(analysis, describe_input);
    analysis->input = analysis->row;
    if (analysis->blocks && analysis->assigned_in && !analysis->failed)
        return analysis;
    lr_analysis_free(analysis);
    return NULL;
}

void lr_analysis_free(lr_analysis *analysis)
{
    if (!analysis)
        return;
    lr_hash_map_release(&analysis->histories.by_name);
    lr_context_free(analysis->cx);
}

static void pass_gap(lr_analysis *analysis)
{
    if (analysis->options.follows_gap && analysis->options.follows_gap[analysis->steps.count])
        infer_outside_steps(analysis, lr_infer_unknown_row);
}

lr_status lr_analyse_step(lr_analysis *analysis, const lr_step_facts **out)
{
    const lr_step *step = &analysis->program->steps[analysis->steps.count];
    const lr_directive *directive = step->directive;
    pass_gap(analysis);
    lr_step_facts facts = { .before = analysis->row };
    lr_inference in = { analysis, &analysis->row, &facts, step, (int32_t)analysis->steps.count };
    const bool is_known = directive && directive->infer;
    if (is_known) {
        facts.may_reject = !(directive->traits & LR_REJECTS_BY_TYPE);
        facts.may_filter = (directive->traits & LR_FILTERS) || step->reads_header;
        facts.may_multiply = directive->traits & LR_EXPANDS;
        facts.parses.format = directive->traits & LR_PARSES_TEXT    ? LR_FROM_LINES
                              : directive->traits & LR_PARSES_BYTES ? LR_FROM_BLOB
                                                                    : LR_FROM_DEFAULT;
        analysis->cx->steps_left = analysis->cx->limits.steps;
        directive->infer(&in);
        analysis->row.may_be_several |= facts.may_multiply;
    }
    if (!is_known || lr_analysis_is_spent(analysis)) {
        lr_infer_unknown_row(&in);
        facts.may_reject = facts.may_filter = facts.may_multiply = true;
    }
    lr_infer_finish(&in);
    facts.after = analysis->row;
    LR_TRY(LR_PUSH(&analysis->cx->arena, analysis->steps, facts));
    *out = &analysis->steps.items[in.number];
    return analysis->failed ? LR_NOMEM : LR_OK;
}

lr_status lr_analyse(const lr_program *program, lr_analysis_options options, lr_analysis **out)
{
    lr_analysis *analysis = *out = lr_analysis_new(program, options);
    if (!analysis)
        return LR_NOMEM;
    for (const lr_step_facts *facts = NULL; analysis->steps.count < program->step_count;)
        LR_TRY(lr_analyse_step(analysis, &facts));
    pass_gap(analysis);
    return analysis->failed ? LR_NOMEM : LR_OK;
}

lr_types lr_types_left_by(const lr_analysis *analysis, uint32_t block, uint32_t start, uint32_t end)
{
    const lr_instruction_facts *facts = analysis->blocks[block];
    if (!facts || start >= end)
        return 0;
    lr_types types = facts[end - 1].when_going_on;
    for (uint32_t at = start; at < end; at++)
        if (analysis->program->code.blocks[block].instructions[at].a == end)
            types |= facts[at].when_jumping;
    return types;
}
