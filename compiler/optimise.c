/* The optimiser reads the analysis's facts, and leaves two things in the program.
 *
 * The accesses say which names each step can touch. With them a machine finds the dead columns,
 * which readers and parsers then leave out. See runtime/vm/liveness.h.
 *
 * The shortcut is block 0 without the steps that only change dead columns, and with each filter as
 * early as it can be. A step is only bypassed like that if it cannot reject, filter or multiply a
 * row and has no effect outside the row. So every record ends as it did, with the same message. */
#include "compiler/optimise.h"

#include "compiler/infer/analysis.h"

/* Following a name, or a filter, takes time in proportion to the size of the recipe. */
enum { MAX_STEPS = 512, MAX_NAMES = 8192 };

/* ---- Accesses ---- */

static bool has_column_effects(const lr_step *step, uint32_t effects)
{
    for (size_t i = 0; i < LR_MAX_PARAMS; i++)
        if (step->args[i].kind != LR_ARG_ABSENT && (step->directive->params[i].effects & effects))
            return true;
    return false;
}

static lr_column_access_kind kind_of(const lr_step *step, const lr_step_facts *facts)
{
    const lr_directive *directive = step->directive;
    /* An operator keeps rows whole, and a join chooses its names by those that are taken. */
    if (facts->reads_all || step->is_operator || has_column_effects(step, LR_OF_RESOURCE))
        return LR_ACCESS_ANY;
    if (directive->traits & LR_RENAMES_ALL)
        return LR_ACCESS_RENAMES;
    if (directive->traits & LR_REPLACES_ALL)
        return LR_ACCESS_KEEPS;
    return directive->reshape && !has_column_effects(step, ~(uint32_t)LR_REMOVES) ? LR_ACCESS_DROPS
                                                                                  : LR_ACCESS_NAMED;
}

typedef LR_VECTOR(lr_accessed_name) name_list;

/* The analysis does not outlive the program, so its texts are copied. */
static lr_status list_name(lr_arena *arena, name_list *names, lr_text text)
{
    text.data = lr_arena_copy(arena, text);
    return text.data ? LR_PUSH(arena, *names, lr_accessed_name_of(text)) : LR_NOMEM;
}

static lr_status list_names(lr_arena *arena, const lr_step *step, const lr_step_facts *facts,
                            name_list *out)
{
    for (const lr_arg *arg = step->args; arg < step->args + LR_MAX_PARAMS; arg++)
        for (uint32_t i = 0; lr_arg_names_columns(arg) && i < arg->count; i++)
            LR_TRY(list_name(arena, out, arg->column[i].text));
    for (uint32_t i = 0; i < facts->reads.count; i++) {
        const lr_read *read = &facts->reads.items[i];
        if (read->mention.param < 0 || !lr_arg_names_columns(&step->args[read->mention.param]))
            LR_TRY(list_name(arena, out, read->name));
    }
    for (uint32_t i = 0; i < facts->writes.count; i++)
        LR_TRY(list_name(arena, out, facts->writes.items[i]->name));
    return LR_OK;
}

static lr_status describe(lr_arena *arena, const lr_step *step, const lr_step_facts *facts,
                          lr_column_access *out)
{
    *out = (lr_column_access){ kind_of(step, facts) };
    if (out->kind == LR_ACCESS_ANY || out->kind == LR_ACCESS_RENAMES)
        return LR_OK;
    name_list names = { 0 };
    LR_VECTOR(lr_text) prefixes = { 0 };
    LR_TRY(list_names(arena, step, facts, &names));
    for (const lr_wildcard *added = facts->after.wildcards;
         added && added != facts->before.wildcards; added = added->older) {
        const lr_text prefix = { lr_arena_copy(arena, added->prefix), added->prefix.length };
        LR_TRY(added->is_whole_name ? list_name(arena, &names, added->prefix)
               : prefix.data        ? LR_PUSH(arena, prefixes, prefix)
                                    : LR_NOMEM);
    }
    *out =
        (lr_column_access){ out->kind, names.count, prefixes.count, names.items, prefixes.items };
    return LR_OK;
}

/* ---- The shortcut ---- */

typedef struct optimiser {
    lr_program *program;
    const lr_step_facts *facts;
} optimiser;

/* Whether nothing depends on the step but the columns that it names. */
static bool only_changes_columns(const optimiser *o, uint32_t step)
{
    const lr_step_facts *facts = &o->facts[step];
    const lr_column_access *access = &o->program->accesses[step];
    return (access->kind == LR_ACCESS_NAMED || access->kind == LR_ACCESS_DROPS) &&
           access->prefix_count == 0 && !facts->may_reject && !facts->may_filter &&
           !facts->may_multiply && !(o->program->steps[step].directive->traits & LR_IMPURE);
}

static bool is_dead_after(const optimiser *o, uint32_t step, lr_accessed_name name)
{
    lr_lookahead lookahead = lr_program_lookahead(o->program, step + 1);
    for (const lr_column_access *access = NULL; (access = lr_lookahead_next(&lookahead));) {
        if (access->kind == LR_ACCESS_RENAMES)
            return false;
        if (!o->program->steps[access - o->program->accesses].is_removed &&
            lr_column_access_touches(access, name))
            return access->kind == LR_ACCESS_DROPS;
        if (access->kind == LR_ACCESS_KEEPS)
            return true;
    }
    return false;
}

/* Such a step changes values in place, so the row has the same columns without it. */
static bool is_useless(const optimiser *o, uint32_t step)
{
    const lr_step *itself = &o->program->steps[step];
    const lr_column_access *access = &o->program->accesses[step];
    if (!only_changes_columns(o, step) || itself->directive->derives ||
        !has_column_effects(itself, LR_WRITES) || itself->directive->reshape ||
        has_column_effects(itself, LR_MAY_ADD | LR_APPENDS | LR_REMOVES))
        return false;
    for (uint32_t i = 0; i < access->name_count; i++)
        if (!is_dead_after(o, step, access->names[i]))
            return false;
    return true;
}

static bool is_filter(const optimiser *o, lr_instruction instruction)
{
    const lr_step *step = &o->program->steps[instruction.a];
    const lr_step_facts *facts = &o->facts[instruction.a];
    return instruction.op == LR_OP_RUN && (step->directive->traits & LR_FILTERS) &&
           !(step->directive->traits & LR_IMPURE) && !facts->may_multiply &&
           o->program->accesses[instruction.a].kind == LR_ACCESS_NAMED &&
           facts->writes.count == 0 && !has_column_effects(step, ~(uint32_t)LR_READS);
}

/* Whether the step may change a column that the filter reads. */
static bool changes_any(const optimiser *o, uint32_t step, const lr_column_access *filter)
{
    const lr_step_facts *facts = &o->facts[step];
    for (uint32_t i = 0; i < facts->writes.count; i++)
        if (lr_column_access_touches(filter, lr_accessed_name_of(facts->writes.items[i]->name)))
            return true;
    const lr_arg *args = o->program->steps[step].args;
    for (const lr_arg *arg = args; arg < args + LR_MAX_PARAMS; arg++)
        for (uint32_t i = 0; lr_arg_names_columns(arg) && i < arg->count; i++)
            if (lr_column_access_touches(filter, lr_accessed_name_of(arg->column[i].text)))
                return true;
    return false;
}

static bool may_pass(const optimiser *o, lr_instruction filter, lr_instruction earlier)
{
    for (uint32_t step = earlier.a; step < earlier.a + lr_step_count_of(earlier); step++)
        if (!only_changes_columns(o, step) || changes_any(o, step, &o->program->accesses[filter.a]))
            return false;
    return true;
}

/* Moves the last instruction of the shortcut, which is a filter, forwards. Passing a reshape alone
 * would save next to nothing. */
static bool move_filter(const optimiser *o, lr_block *shortcut)
{
    lr_instruction *const last = &shortcut->instructions[shortcut->count - 1];
    const lr_instruction filter = *last;
    lr_instruction *place = last;
    for (lr_instruction *at = last; at > shortcut->instructions && may_pass(o, filter, at[-1]);
         at--)
        if (at[-1].op != LR_OP_RESHAPE)
            place = at - 1;
    for (lr_instruction *at = last; at > place; at--) {
        *at = at[-1];
        for (uint32_t step = at->a; step < at->a + lr_step_count_of(*at); step++)
            o->program->steps[step].is_bypassed = true;
    }
    *place = filter;
    return place != last;
}

static lr_status make_shortcut(const optimiser *o)
{
    lr_program *program = o->program;
    const lr_block *whole = &program->code.blocks[LR_RECORD_BLOCK];
    lr_block shortcut = { LR_NEW_ARRAY(&program->cx->arena, lr_instruction, whole->count) };
    if (!shortcut.instructions)
        return LR_NOMEM;
    bool is_shorter = false;
    for (uint32_t step = program->step_count; step-- > 0;) {
        lr_step *each = &program->steps[step];
        each->is_removed = each->is_bypassed = is_useless(o, step);
        is_shorter |= each->is_removed;
    }
    for (uint32_t at = 0; at < whole->count; at++) {
        const lr_instruction instruction = whole->instructions[at];
        const bool is_step = instruction.op != LR_OP_EMIT;
        if (is_step && program->steps[instruction.a].is_removed)
            continue;
        shortcut.instructions[shortcut.count++] = instruction;
        if (is_step && is_filter(o, instruction))
            is_shorter |= move_filter(o, &shortcut);
    }
    if (is_shorter)
        program->shortcut = shortcut;
    return LR_OK;
}

/* ---- The whole ---- */

/* The analysis goes by the steps, and a program file that lariat did not write may skip some. */
static bool runs_every_step(const lr_program *program)
{
    uint32_t count = 0;
    for (const lr_instruction *each = program->code.blocks[LR_RECORD_BLOCK].instructions;
         each->op != LR_OP_EMIT; each++)
        count += lr_step_count_of(*each);
    return count == program->step_count;
}

static lr_status optimise(lr_program *program, const lr_analysis *analysis)
{
    lr_arena *arena = &program->cx->arena;
    lr_column_access *accesses = LR_NEW_ARRAY(arena, lr_column_access, program->step_count);
    const optimiser o = { program, analysis->steps.items };
    if (!accesses)
        return LR_NOMEM;
    uint32_t name_count = 0;
    for (uint32_t step = 0; step < program->step_count; step++) {
        LR_TRY(describe(arena, &program->steps[step], &o.facts[step], &accesses[step]));
        name_count += accesses[step].name_count + accesses[step].prefix_count;
        if (name_count > MAX_NAMES)
            return LR_OK;
    }
    program->accesses = accesses;
    return make_shortcut(&o);
}

lr_status lr_optimise(lr_program *program)
{
    if (program->is_unoptimised || program->step_count > MAX_STEPS || !runs_every_step(program))
        return LR_OK;
    lr_analysis *analysis = NULL;
    lr_status status = lr_analyse(program, (lr_analysis_options){ 0 }, &analysis);
    if (status == LR_OK)
        status = optimise(program, analysis);
    lr_analysis_free(analysis);
    return status;
}
