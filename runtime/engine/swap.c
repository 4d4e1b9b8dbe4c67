#include "runtime/engine/swap.h"

/* A source cuts and reads its records by the hint that it was opened with. */
static bool reads_alike(const lr_input_hint *a, const lr_input_hint *b)
{
    return a->format == b->format && a->body_is_json == b->body_is_json &&
           lr_text_equal(a->csv_delimiter, b->csv_delimiter) && a->is_declared == b->is_declared &&
           a->skips_header == b->skips_header && a->body_is_xml == b->body_is_xml;
}

static bool are_same_settings(lr_settings a, lr_settings b)
{
    for (uint32_t i = 0; i < a.count && i < b.count; i++)
        if (strcmp(a.items[i].name, b.items[i].name) != 0 ||
            strcmp(a.items[i].value, b.items[i].value) != 0)
            return false;
    return a.count == b.count;
}

static lr_status check_source(const lr_node *current, const lr_node *next, lr_fault *fault)
{
    if (!reads_alike(&current->hint, &next->hint))
        return lr_fail(fault, LR_INVALID, "the new program reads another form of input");
    /* An origin keeps one record for a new plan to learn its header from. */
    if (next->header_count > 0 && (next->header_count > 1 || current->header_count != 1))
        return lr_fail(fault, LR_INVALID, "the new program reads a header, which has gone by");
    return LR_OK;
}

/* A file keeps the columns that its first rows or its schema gave it. A table is held to the
 * columns that it had when it was opened, though it may have gained some for the new program since.
 * A plan does not say which columns it gives, so any other plan may give others. */
static bool has_fixed_columns(const lr_output *output)
{
    return output->writer || output->schema;
}

lr_status lr_check_swap(const lr_run_config *config, const lr_plan *next, lr_fault *fault)
{
    const lr_plan *current = config->plan;
    if (next->sinks.count != current->sinks.count || next->sources.count != current->sources.count)
        return lr_fail(fault, LR_INVALID,
                       "the new program has another number of inputs or outputs");
    if (next->operators.count > 0 || current->operators.count > 0)
        return lr_fail(fault, LR_INVALID, "a program that keeps state cannot be replaced");
    if (!are_same_settings(current->read_settings, next->read_settings))
        return lr_fail(fault, LR_INVALID, "the new program stores other options for reading");
    for (uint32_t i = 0; i < current->sources.count; i++)
        LR_TRY(check_source(current->sources.items[i], next->sources.items[i], fault));
    for (uint32_t i = 0; i < current->sinks.count; i++)
        if (has_fixed_columns(&config->sinks[i]->output))
            return lr_fail(fault, LR_INVALID, "the columns of an open output cannot be changed");
    return LR_OK;
}
