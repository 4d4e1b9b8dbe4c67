/* Nearly every function here has two halves. As a fact, a column's types are joined with all that
 * it may have had instead, and a repeated name is followed as it surfaces. As a guess, a column
 * either exists or does not, and takes the types that it was last given. */
#include "compiler/infer/inference.h"

enum { EFFORT_OF_A_WILDCARD = 8 };

void *lr_infer_alloc(lr_inference *in, size_t size)
{
    void *memory = lr_arena_array(&in->analysis->cx->arena, 1, size);
    in->analysis->failed |= !memory;
    in->analysis->effort += size;
    return memory;
}

#define PUSH(in, vector, ...)                                                                      \
    ((in)->analysis->failed |= LR_PUSH(&(in)->analysis->cx->arena, vector, __VA_ARGS__) != LR_OK)

/* ---- Definitions ---- */

static const lr_name *name_of(lr_inference *in, lr_text text)
{
    static const lr_name spare = { .text = { "", 0 } };
    const lr_name *name = lr_name_of(&in->analysis->cx->shapes, text);
    in->analysis->failed |= !name;
    return name ? name : &spare;
}

static const lr_definition_list *prepend(lr_inference *in, lr_definition *definition,
                                         const lr_definition_list *list)
{
    lr_definition_list *longer = definition ? lr_infer_alloc(in, sizeof *longer) : NULL;
    if (longer)
        *longer = (lr_definition_list){ definition, list };
    return longer ? longer : list;
}

/* Completes and keeps a definition. NULL when memory runs out. */
static lr_definition *define(lr_inference *in, lr_definition given)
{
    lr_definition *definition = lr_infer_alloc(in, sizeof *definition);
    if (!definition)
        return NULL;
    *definition = given;
    definition->name = name_of(in, given.name)->text;
    definition->original = given.original ? given.original : definition;
    definition->number = in->analysis->definition_count++;
    return definition;
}

static lr_definition *define_result(lr_inference *in, lr_text name, lr_mention mention)
{
    lr_definition *definition =
        define(in, (lr_definition){ name, in->number, mention, in->sources });
    if (definition)
        PUSH(in, in->facts->writes, definition);
    return definition;
}

static lr_definition *define_renaming(lr_inference *in, lr_text name, lr_mention mention,
                                      lr_definition *old)
{
    return define(in, (lr_definition){ name, in->number, mention, prepend(in, old, NULL),
                                       old ? old->original : NULL });
}

static void use_value(lr_inference *in, lr_definition *definition)
{
    if (definition)
        definition->is_read = definition->original->is_used = true;
    in->sources = prepend(in, definition, in->sources);
}

static const lr_removal *keep_removal(lr_inference *in, const lr_column_type *column,
                                      lr_removal given)
{
    given.was_invented = column->definition && column->definition->is_invented;
    lr_removal *removal = lr_infer_alloc(in, sizeof *removal);
    if (removal)
        *removal = given;
    return removal;
}

static const lr_removal *discard(lr_inference *in, const lr_column_type *column, lr_mention mention,
                                 bool is_overwrite)
{
    const lr_removal *removal = keep_removal(
        in, column,
        (lr_removal){ in->number, mention, column->name->text, .is_overwrite = is_overwrite });
    if (column->definition)
        column->definition->original->discard = removal;
    return removal;
}

/* ---- The list of columns ---- */

/* The name's history, which will get a revision if its column changes. NULL if memory runs out. */
static lr_name_history *watch(lr_inference *in, lr_text name)
{
    lr_analysis *analysis = in->analysis;
    lr_name_history *history = lr_history_of(&analysis->histories, name);
    if (!history)
        history =
            lr_history_add(&analysis->histories, &analysis->cx->arena, name_of(in, name)->text);
    analysis->failed |= !history;
    if (history && !history->may_have_changed) {
        history->may_have_changed = true;
        PUSH(in, analysis->changed, history);
    }
    return history;
}

/* The place may be out of date, so the name there is checked. */
static lr_column_type *listed_as(const lr_analysis *analysis, const lr_name_history *history)
{
    lr_column_type *column = history && history->place < analysis->columns.count
                                 ? &analysis->columns.items[history->place]
                                 : NULL;
    return column && column->name && lr_text_equal_ignoring_case(column->name->text, history->name)
               ? column
               : NULL;
}

static lr_column_type *find(lr_inference *in, lr_text name)
{
    return lr_analysis_is_spent(in->analysis) ? NULL : listed_as(in->analysis, watch(in, name));
}

static void unlist(lr_column_type *column)
{
    *column = (lr_column_type){ .types = LR_ABSENT };
}

/* Leaves the row without listed columns, and gives those that it had. */
static lr_column_types unlist_all(lr_inference *in)
{
    const lr_column_types old = in->analysis->columns;
    for (uint32_t i = 0; i < old.count; i++)
        if (old.items[i].name)
            (void)watch(in, old.items[i].name->text);
    in->analysis->effort += old.count * sizeof *old.items;
    in->analysis->columns = (lr_column_types){ 0 };
    return old;
}

/* Puts a column in a place of the list, or in the spare column. */
static void list_at(lr_inference *in, lr_column_type *place, lr_column_type column)
{
    lr_name_history *history = watch(in, column.name->text);
    *place = column;
    if (history && place != &in->spare_column)
        history->place = (uint32_t)(place - in->analysis->columns.items);
}

/* Puts a column last, in place of any that is listed under its name. */
static lr_column_type *list_last(lr_inference *in, lr_column_type column)
{
    lr_column_types *columns = &in->analysis->columns;
    lr_column_type *old = find(in, column.name->text);
    if (old)
        unlist(old);
    if (!lr_analysis_is_spent(in->analysis))
        PUSH(in, *columns, column);
    lr_column_type *place = lr_analysis_is_spent(in->analysis)
                                ? &in->spare_column
                                : &columns->items[columns->count - 1];
    list_at(in, place, column);
    return place;
}

static bool is_same_column(const lr_column_type *a, const lr_column_type *b)
{
    return a->name == b->name && a->types == b->types && a->repeat_types == b->repeat_types &&
           a->is_spelt_so == b->is_spelt_so && a->definition == b->definition &&
           a->repeat == b->repeat && a->removal == b->removal;
}

void lr_infer_finish(lr_inference *in)
{
    static const lr_column_type unlisted = { 0 };
    lr_analysis *analysis = in->analysis;
    in->row->version++;
    for (uint32_t i = 0; i < analysis->changed.count; i++) {
        lr_name_history *history = analysis->changed.items[i];
        const lr_column_type *listed = listed_as(analysis, history);
        const lr_column_type *column = listed ? listed : &unlisted;
        const uint32_t count = history->revisions.count;
        history->may_have_changed = false;
        if (!is_same_column(column,
                            count > 0 ? &history->revisions.items[count - 1].column : &unlisted))
            PUSH(in, history->revisions, (lr_revision){ in->row->version, *column });
    }
    analysis->changed.count = 0;
}

/* Finds a column, and first lists it if need be. The result is good until the next one is listed.
 */
static lr_column_type *column_named(lr_inference *in, lr_text name)
{
    lr_column_type *listed = find(in, name);
    if (listed)
        return listed;
    lr_column_type column = { .types = LR_STORABLE | LR_ABSENT };
    if (!lr_analysis_is_spent(in->analysis)) {
        for (const lr_wildcard *wildcard = in->row->wildcards; wildcard; wildcard = wildcard->older)
            in->analysis->effort += EFFORT_OF_A_WILDCARD;
        column = lr_row_type_unlisted(in->row, name, lr_is_guessing(in));
    }
    const lr_definition *like = column.definition;
    column.name = name_of(in, name);
    column.definition = like ? define(in, (lr_definition){ name, like->step, like->mention,
                                                           like->sources, .is_presumed = true })
                             : NULL;
    in->row->is_ordered &= !lr_may_exist(&column);
    return list_last(in, column);
}

/* The column that a step is about to write. A guess takes one that is not listed to be new. */
static lr_column_type *column_to_write(lr_inference *in, lr_text name)
{
    lr_column_type *column = lr_is_guessing(in) ? find(in, name) : column_named(in, name);
    return lr_may_exist(column) ? column
                                : list_last(in, (lr_column_type){ name_of(in, name), LR_ABSENT,
                                                                  .is_spelt_so = true });
}

/* Notes that a column with exactly this name may have been added. */
static void add_spelling(lr_column_type *column, lr_text name)
{
    column->is_spelt_so &= lr_text_equal(column->name->text, name);
}

/* ---- Reading ---- */

lr_types lr_infer_read(lr_inference *in, lr_text name, lr_mention mention, lr_use use,
                       bool is_optional)
{
    const bool is_first = !find(in, name);
    lr_column_type *column = column_named(in, name);
    if (!lr_analysis_is_spent(in->analysis))
        PUSH(in, in->facts->reads, (lr_read){ name, mention, use, is_optional, is_first, *column });
    in->analysis->effort += sizeof(lr_read);
    if (lr_is_guessing(in) && !lr_may_exist(column)) {
        /* From here on the column is taken to exist, so that one mistake gives one finding. */
        lr_definition *invented =
            define(in, (lr_definition){ name, in->number, mention, .is_invented = !is_optional,
                                        .is_presumed = true });
        column = list_last(
            in, (lr_column_type){ name_of(in, name), LR_STORABLE, .definition = invented });
        in->row->is_ordered = false;
    }
    if (use == LR_USE_VALUE)
        use_value(in, column->definition);
    return column->types;
}

void lr_infer_read_all(lr_inference *in)
{
    in->facts->reads_all = true;
    in->analysis->effort += in->analysis->columns.count;
    for (uint32_t i = 0; i < in->analysis->columns.count; i++) {
        use_value(in, in->analysis->columns.items[i].definition);
        use_value(in, in->analysis->columns.items[i].repeat);
    }
    for (const lr_wildcard *wildcard = in->row->wildcards; wildcard; wildcard = wildcard->older)
        use_value(in, wildcard->definition);
}

void lr_infer_require(lr_inference *in, lr_text name)
{
    lr_column_type *column = column_named(in, name);
    in->facts->may_reject |= (column->types & LR_ABSENT) != 0;
    if (lr_may_exist(column))
        column->types &= ~LR_ABSENT;
}

lr_types lr_infer_peek(lr_inference *in, lr_text name)
{
    const lr_column_type *column = lr_is_guessing(in) ? find(in, name) : column_named(in, name);
    return column ? column->types : LR_ABSENT;
}

void lr_infer_refuse_presence(lr_inference *in, lr_text name)
{
    in->facts->may_reject |= lr_infer_peek(in, name) != LR_ABSENT;
    const lr_column_type *column = find(in, name);
    if (column && column->definition)
        column->definition->original->is_used = true;
}

/* Where the last definition of a variable is kept. NULL if memory runs out. */
static lr_definition **variable_named(lr_inference *in, lr_text name)
{
    static const uint64_t variable_of_name;
    lr_shapes *names = &in->analysis->cx->shapes;
    const uintptr_t subject = (uintptr_t)name_of(in, name);
    void *variable = lr_shapes_cached(names, subject, &variable_of_name);
    if (!variable && (variable = lr_infer_alloc(in, sizeof(lr_definition *)))) {
        lr_shapes_cache(names, subject, &variable_of_name, variable);
        in->analysis->failed |= !lr_shapes_cached(names, subject, &variable_of_name);
    }
    return (lr_definition **)variable;
}

bool lr_infer_has_variable(lr_inference *in, lr_text name)
{
    lr_definition **variable = variable_named(in, name);
    return variable && *variable;
}

void lr_infer_set_variable(lr_inference *in, lr_text name, lr_mention mention)
{
    lr_definition **variable = variable_named(in, name);
    if (!variable)
        return;
    in->facts->sets_new_variable |= !*variable;
    *variable = define(in, (lr_definition){ name, in->number, mention, in->sources });
}

bool lr_infer_read_variable(lr_inference *in, lr_text name, lr_mention mention)
{
    lr_definition **variable = variable_named(in, name);
    if (!variable || !*variable)
        return false;
    PUSH(in, in->facts->reads,
         (lr_read){ name, mention, LR_USE_VARIABLE,
                    .column = { name_of(in, name), LR_STORABLE, .definition = *variable } });
    use_value(in, *variable);
    return true;
}

/* ---- Writing ---- */

static void write_first(lr_inference *in, lr_column_type *column, lr_mention mention,
                        lr_types types)
{
    if (lr_may_exist(column) && (lr_is_guessing(in) || !(types & LR_ABSENT)))
        (void)discard(in, column, mention, true);
    column->types = lr_is_guessing(in) || !(types & LR_ABSENT)
                        ? types & ~LR_ABSENT
                        : column->types | (types & ~LR_ABSENT);
    const bool is_invented = column->definition && column->definition->is_invented;
    column->definition = define_result(in, column->name->text, mention);
    if (column->definition)
        column->definition->is_invented = is_invented;
    column->removal = NULL;
}

void lr_infer_set(lr_inference *in, lr_text name, lr_mention mention, lr_types types)
{
    lr_column_type *column = column_to_write(in, name);
    if (column->types & LR_ABSENT)
        add_spelling(column, name);
    write_first(in, column, mention, types);
}

void lr_infer_replace(lr_inference *in, uint32_t item, lr_types types)
{
    lr_column_type *column = column_named(in, in->step->args[0].column[item].text);
    const lr_types absence = column->types & LR_ABSENT;
    if (!lr_may_exist(column))
        return;
    in->sources = prepend(in, column->definition, NULL);
    write_first(in, column, (lr_mention){ 0, item }, types & ~LR_ABSENT);
    column->types |= absence;
}

void lr_infer_append(lr_inference *in, lr_text name, lr_mention mention, lr_types types)
{
    lr_column_type *column = column_to_write(in, name);
    if (!lr_may_exist(column)) {
        write_first(in, column, mention, types);
        return;
    }
    add_spelling(column, name);
    column->repeat_types |= types & ~LR_ABSENT;
    column->repeat = define_result(in, name, mention);
    if (column->repeat)
        column->repeat->hidden_by = column->definition;
    if (column->types & LR_ABSENT)
        column->types = (column->types & ~LR_ABSENT) | types;
}

static void add_wildcard(lr_inference *in, lr_wildcard given)
{
    lr_wildcard *wildcard = lr_infer_alloc(in, sizeof *wildcard);
    if (!wildcard)
        return;
    *wildcard = given;
    wildcard->prefix = name_of(in, given.prefix)->text;
    wildcard->older = in->row->wildcards;
    in->row->wildcards = wildcard;
    in->row->is_ordered = false;
    for (uint32_t i = in->analysis->columns.count; i-- > 0;) {
        lr_column_type *column = &in->analysis->columns.items[i];
        in->analysis->effort += EFFORT_OF_A_WILDCARD;
        if (!column->name || !lr_wildcard_fits(wildcard, column->name->text))
            continue;
        (void)watch(in, column->name->text);
        if (!lr_is_guessing(in))
            *column = (lr_column_type){ column->name, column->types | given.types,
                                        column->repeat_types | given.types,
                                        .definition = given.definition };
        else if (!lr_may_exist(column))
            unlist(column);
    }
}

void lr_infer_wildcard(lr_inference *in, lr_text shown, lr_text prefix, bool is_whole_name,
                       lr_types types)
{
    in->facts->has_data_names = true;
    add_wildcard(
        in, (lr_wildcard){ prefix, is_whole_name, types, define_result(in, shown, LR_NO_MENTION) });
}

void lr_infer_parts_of(lr_inference *in, lr_text name)
{
    const lr_column_type *column = find(in, name);
    if (column && column->definition && !lr_analysis_is_spent(in->analysis))
        ((lr_wildcard *)in->row->wildcards)->whole = column->definition->original;
}

static lr_definition *last_written(const lr_inference *in)
{
    const uint32_t count = lr_analysis_is_spent(in->analysis) ? 0 : in->facts->writes.count;
    return count > 0 ? in->facts->writes.items[count - 1] : NULL;
}

void lr_infer_declare(lr_inference *in, const lr_schema *type)
{
    lr_definition *definition = last_written(in);
    if (definition)
        definition->type = type;
}

void lr_infer_scale(lr_inference *in, int32_t scale)
{
    lr_definition *definition = last_written(in);
    if (!definition)
        return;
    definition->has_scale = true;
    definition->scale = scale;
}

const lr_schema *lr_infer_declared_type(lr_inference *in, lr_text name)
{
    const lr_column_type *column = find(in, name);
    return column ? lr_declared_type(column) : NULL;
}

void lr_infer_seen_columns(lr_inference *in, const lr_seen_columns *seen)
{
    in->facts->has_data_names = true;
    in->row->closed_by = LR_NO_STEP;
    for (uint32_t i = 0; i < seen->count; i++)
        if (!lr_may_exist(find(in, seen->items[i].name)))
            lr_infer_append(in, seen->items[i].name, LR_NO_MENTION, seen->items[i].types);
}

/* ---- Removing ---- */

/* Takes the first column of its name out of the row, so that any second one takes its place. */
static void take_out(const lr_inference *in, lr_column_type *column, const lr_removal *removal)
{
    const bool guesses = lr_is_guessing(in);
    column->types = column->repeat_types | (guesses && column->repeat_types ? 0 : LR_ABSENT);
    column->definition = column->repeat;
    column->removal = removal;
    if (guesses) {
        column->repeat_types = 0;
        column->repeat = NULL;
    }
}

void lr_infer_remove(lr_inference *in, lr_text name, lr_mention mention)
{
    lr_column_type *column = column_named(in, name);
    if (lr_may_exist(column))
        take_out(in, column, discard(in, column, mention, false));
}

/* Narrows a column to those of its spellings that are in the list. False if there are none. */
static bool keep_spellings(lr_inference *in, lr_column_type *column, const lr_hash_map *list)
{
    const lr_text *spelling = NULL;
    bool is_only_spelling = true;
    size_t probes = 0;
    const lr_hash_key key = { column->name->folded_hash };
    for (const lr_text *listed = NULL; (listed = lr_hash_map_next(list, key, &probes));) {
        if (lr_text_equal(*listed, column->name->text) &&
            (column->is_spelt_so || lr_is_guessing(in)))
            return true;
        if (!lr_text_equal_ignoring_case(*listed, column->name->text))
            continue;
        is_only_spelling &= !spelling || lr_text_equal(*spelling, *listed);
        if (!spelling || listed > spelling)
            spelling = listed;
    }
    if (!spelling || (column->is_spelt_so && !lr_is_guessing(in)))
        return false;
    if (!lr_is_guessing(in))
        column->types |= column->repeat_types | LR_ABSENT;
    column->name = name_of(in, *spelling);
    column->is_spelt_so = is_only_spelling;
    return true;
}

void lr_infer_keep_only(lr_inference *in, const lr_arg *list)
{
    lr_analysis *analysis = in->analysis;
    lr_hash_map spellings = { 0 };
    for (uint32_t i = 0; list && i < list->count; i++) {
        const lr_hash_key key = { name_of(in, list->column[i].text)->folded_hash };
        analysis->failed |= lr_hash_map_add(&spellings, key, &list->column[i].text) != LR_OK;
    }
    analysis->effort += analysis->columns.count;
    for (uint32_t i = 0; i < analysis->columns.count && !lr_analysis_is_spent(analysis); i++) {
        lr_column_type *column = &analysis->columns.items[i];
        if (!lr_may_exist(column))
            continue;
        (void)watch(in, column->name->text);
        if (!keep_spellings(in, column, &spellings))
            *column = (lr_column_type){ column->name, LR_ABSENT,
                                        .removal = discard(in, column, LR_NO_MENTION, false) };
        else if (column->definition)
            column->definition->is_presumed = false;
    }
    lr_hash_map_release(&spellings);
    if (in->row->wildcards || !list)
        in->row->closed_by = in->number;
    in->row->wildcards = NULL;
}

/* ---- Renaming ---- */

/* The types that any column of that name may have, be it the first or a repeat. */
static lr_types types_of_any(const lr_column_type *column)
{
    return (column->types | column->repeat_types) & ~LR_ABSENT;
}

/* Lists a renamed column in the place of the old one, whose name goes last. */
static void replace_listed(lr_inference *in, lr_text name, lr_column_type renamed,
                           lr_mention mention)
{
    lr_column_type *taken = find(in, renamed.name->text);
    if (taken)
        unlist(taken);
    lr_column_type *column = column_named(in, name);
    lr_column_type left = *column;
    list_at(in, column, renamed);
    take_out(
        in, &left,
        keep_removal(in, &left,
                     (lr_removal){ in->number, mention, left.name->text, renamed.name->text }));
    (void)list_last(in, left);
}

void lr_infer_rename(lr_inference *in, lr_text name, lr_text new_name)
{
    const lr_mention new_mention = { 1, 0, 0 };
    const lr_column_type old = *column_named(in, name);
    if (!lr_may_exist(&old))
        return;
    lr_column_type renamed = { name_of(in, new_name), old.types, .is_spelt_so = true,
                               .definition =
                                   define_renaming(in, new_name, new_mention, old.definition) };
    if (lr_text_equal_ignoring_case(name, new_name)) {
        renamed.repeat_types = old.repeat_types;
        renamed.repeat = old.repeat;
        renamed.is_spelt_so = old.repeat_types == 0;
        *column_named(in, name) = renamed;
        return;
    }
    lr_infer_refuse_presence(in, new_name);
    if (old.types & LR_ABSENT) {
        /* A row without the column keeps whatever it had under the new name. */
        const lr_column_type *other = column_named(in, new_name);
        renamed.types = (old.types & ~LR_ABSENT) | other->types;
        renamed.repeat_types = other->repeat_types;
        renamed.is_spelt_so =
            !lr_may_exist(other) || (other->is_spelt_so && other->name == renamed.name);
    }
    replace_listed(in, name, renamed, (lr_mention){ 0 });
}

void lr_infer_swap(lr_inference *in, lr_text first, lr_text second)
{
    const lr_text names[] = { first, second };
    const lr_column_type old[] = { *column_named(in, first), *column_named(in, second) };
    lr_column_type *places[] = { column_named(in, first), column_named(in, second) };
    for (int32_t i = 0; i < 2; i++) {
        /* This place takes the other's name. A repeat of that name may then come before it. */
        const lr_column_type *other = &old[1 - i];
        const lr_types moved = old[i].types & ~LR_ABSENT;
        list_at(in, places[i],
                (lr_column_type){
                    name_of(in, names[1 - i]), old[i].types | other->repeat_types,
                    other->repeat_types ? other->repeat_types | moved : 0, other->repeat_types == 0,
                    define_renaming(in, names[1 - i], (lr_mention){ 1 - i }, old[i].definition),
                    other->repeat });
    }
}

/* The types of the columns that wildcards stand for. Once a parser has made some, a guess takes the
 * recipe to be about those, and not about whatever else the input may hold. */
static lr_types wildcard_types(const lr_inference *in)
{
    lr_types parsed = 0;
    lr_types of_input = 0;
    for (const lr_wildcard *wildcard = in->row->wildcards; wildcard; wildcard = wildcard->older)
        *(wildcard->definition && wildcard->definition->step == LR_NO_STEP ? &of_input : &parsed) |=
            wildcard->types;
    return lr_is_guessing(in) && parsed ? parsed : parsed | of_input;
}

void lr_infer_rename_by_position(lr_inference *in, const lr_arg *list)
{
    const bool is_ordered = lr_is_guessing(in) && in->row->is_ordered;
    lr_types types = wildcard_types(in);
    if (!is_ordered)
        lr_infer_read_all(in);
    const lr_column_types old = unlist_all(in);
    uint32_t position = 0;
    for (uint32_t i = 0; i < old.count && !lr_analysis_is_spent(in->analysis); i++) {
        lr_column_type column = old.items[i];
        if (!column.name)
            continue;
        types |= types_of_any(&column);
        if (lr_may_exist(&column) && !is_ordered) {
            add_wildcard(in, (lr_wildcard){ column.name->text, true, types_of_any(&column),
                                            column.definition });
            continue;
        }
        const bool is_renamed = lr_may_exist(&column) && position < list->count;
        const lr_text name = is_renamed ? list->column[position].text : column.name->text;
        if (is_renamed && !find(in, column.name->text))
            (void)list_last(in, (lr_column_type){ column.name, LR_ABSENT,
                                                  .removal = keep_removal(
                                                      in, &column,
                                                      (lr_removal){ in->number, LR_NO_MENTION,
                                                                    column.name->text, name }) });
        if (is_renamed)
            column =
                (lr_column_type){ name_of(in, name), column.types, .is_spelt_so = true,
                                  .definition = define_renaming(
                                      in, name, (lr_mention){ 0, position++ }, column.definition) };
        if (!lr_may_exist(find(in, name)))
            (void)list_last(in, column);
    }
    for (uint32_t i = 0; !is_ordered && types != 0 && i < list->count; i++) {
        const lr_text name = list->column[i].text;
        lr_definition *definition =
            define(in, (lr_definition){ name, in->number, { 0, i }, in->sources });
        if (lr_is_guessing(in))
            (void)list_last(in, (lr_column_type){ name_of(in, name), types, .is_spelt_so = true,
                                                  .definition = definition });
        else
            (void)list_last(in, (lr_column_type){ name_of(in, name), types | LR_ABSENT, types,
                                                  .definition = definition });
    }
}

/* Lists a column after its name was rewritten. Another may have been given the same name. */
static void list_rewritten(lr_inference *in, lr_column_type column, lr_text name)
{
    const lr_name *old_name = column.name;
    column.name = name_of(in, name);
    if (column.name != old_name)
        column.definition = define_renaming(in, name, LR_NO_MENTION, column.definition);
    lr_column_type *twin = find(in, name);
    if (lr_may_exist(twin)) {
        const lr_types types = types_of_any(twin) | types_of_any(&column);
        twin->types =
            lr_is_guessing(in) ? twin->types : types | (twin->types & column.types & LR_ABSENT);
        twin->repeat_types = types;
        twin->repeat = column.definition;
        add_spelling(twin, name);
    } else {
        (void)list_last(in, column);
    }
    if (!find(in, old_name->text))
        (void)list_last(
            in, (lr_column_type){
                    old_name, LR_ABSENT,
                    .removal = keep_removal(in, &column,
                                            (lr_removal){ in->number, LR_NO_MENTION, old_name->text,
                                                          column.name->text }) });
}

void lr_infer_rewrite(lr_inference *in,
                      lr_status (*rewrite)(lr_call *call, lr_text name, lr_text *out))
{
    const lr_row_type old = *in->row;
    lr_call call = { in->analysis->cx, in->step->args, in->step->prepared,
                     .variant = in->step->directive->variant };
    /* The columns whose names are not known exactly may now have any name. */
    lr_types unnamed = wildcard_types(in);
    for (const lr_wildcard *wildcard = old.wildcards; wildcard; wildcard = wildcard->older)
        in->sources = prepend(in, wildcard->definition, in->sources);
    const lr_column_types columns = unlist_all(in);
    in->row->wildcards = NULL;
    for (uint32_t i = 0; i < columns.count && !lr_analysis_is_spent(in->analysis); i++) {
        const lr_column_type column = columns.items[i];
        lr_text name;
        if (!lr_may_exist(&column)) {
            if (column.name && !old.wildcards && !find(in, column.name->text))
                (void)list_last(in, column);
        } else if ((column.is_spelt_so || lr_is_guessing(in)) &&
                   rewrite(&call, column.name->text, &name) == LR_OK) {
            list_rewritten(in, column, name);
        } else {
            unnamed |= types_of_any(&column);
        }
    }
    if (unnamed == 0)
        return;
    /* A guess still reports the use of a name that this step has just changed. */
    const uint32_t named = in->analysis->columns.count;
    if (lr_is_guessing(in))
        in->analysis->columns.count = 0;
    add_wildcard(in, (lr_wildcard){ LR_TEXT(""), false, unnamed,
                                    define(in, (lr_definition){ LR_TEXT("*"), in->number,
                                                                LR_NO_MENTION, in->sources }) });
    in->analysis->columns.count = named;
}

void lr_infer_unknown_row(lr_inference *in)
{
    lr_infer_read_all(in);
    (void)unlist_all(in);
    *in->row = (lr_row_type){ in->row->histories, in->row->version, .closed_by = LR_NO_STEP,
                              .may_be_several = true };
    add_wildcard(in, (lr_wildcard){
                         LR_TEXT(""), false, LR_STORABLE,
                         define(in, (lr_definition){ LR_TEXT("*"), LR_NO_STEP, LR_NO_MENTION }) });
}
