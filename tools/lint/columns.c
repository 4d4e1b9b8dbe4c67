/* The columns that a row is known to have, may have, and has lost. */
#include "compiler/suggest.h"
#include "tools/lint/flow.h"

enum {
    EFFORT_OF_A_LINK = 16,
    EFFORT_OF_A_VERSION = 128,
    EFFORT_OF_A_PATTERN = 4,
    EFFORT_OF_A_DEPARTURE = 128
};

void *lr_flow_alloc(lr_flow *flow, size_t size)
{
    void *memory = lr_arena_array(&flow->recipe->arena, 1, size);
    flow->recipe->diagnostics->failed |= !memory;
    return memory;
}

const lr_name *lr_flow_name(lr_flow *flow, lr_text text)
{
    static const lr_name spare = { .text = { "", 0 } };
    const lr_name *name = lr_name_of(&flow->cx->shapes, text);
    flow->recipe->diagnostics->failed |= !name;
    return name ? name : &spare;
}

lr_version *lr_flow_version(lr_flow *flow, lr_text name, lr_types types, lr_span span)
{
    lr_version *version = lr_flow_alloc(flow, sizeof *version);
    flow->effort += EFFORT_OF_A_VERSION;
    if (!version)
        version = &flow->spare_version;
    *version = (lr_version){ .name = lr_flow_name(flow, name)->text,
                             .types = types & ~LR_A(NULL),
                             .maker = flow->bound,
                             .span = span,
                             .sources = flow->reads };
    return version;
}

const lr_link *lr_flow_link(lr_flow *flow, lr_version *version, const lr_link *next)
{
    lr_link *link = lr_flow_alloc(flow, sizeof *link);
    flow->effort += EFFORT_OF_A_LINK;
    if (link)
        *link = (lr_link){ version, next };
    return link;
}

static bool is_same_name(const lr_name *a, const lr_name *b)
{
    return a->folded_hash == b->folded_hash && lr_text_equal_ignoring_case(a->text, b->text);
}

lr_known_column *lr_flow_search(lr_flow *flow, lr_known_column *list, lr_text name)
{
    const lr_name *wanted = lr_flow_name(flow, name);
    for (; list && !is_same_name(list->name, wanted); list = list->next)
        flow->effort++;
    return list;
}

lr_known_column *lr_flow_search_exactly(lr_flow *flow, lr_known_column *list, lr_text name)
{
    for (; list && !lr_text_equal(list->name->text, name); list = list->next)
        flow->effort++;
    return list;
}

lr_known_column *lr_flow_append(lr_flow *flow, lr_known_column **list, lr_version *value)
{
    const lr_known_column added = { .name = lr_flow_name(flow, value->name), .value = value };
    lr_known_column *column = lr_flow_alloc(flow, sizeof *column);
    if (!column) {
        flow->spare_column = added;
        return &flow->spare_column;
    }
    *column = added;
    for (; *list; list = &(*list)->next)
        flow->effort++;
    *list = column;
    return column;
}

static bool fits(lr_text pattern, lr_text name)
{
    const char *star = memchr(pattern.data, '*', pattern.length);
    if (!star)
        return lr_text_equal_ignoring_case(pattern, name);
    const size_t head = (size_t)(star - pattern.data);
    const size_t tail = pattern.length - head - 1;
    return name.length >= head + tail && strncasecmp(name.data, pattern.data, head) == 0 &&
           strncasecmp(name.data + name.length - tail, star + 1, tail) == 0;
}

static const lr_departure *departure_of(lr_flow *flow, lr_text name)
{
    const lr_name *wanted = lr_flow_name(flow, name);
    const lr_departure *departure = flow->departures;
    for (; departure && !is_same_name(departure->name, wanted); departure = departure->next)
        flow->effort++;
    return departure;
}

static lr_known_column *assume(lr_flow *flow, lr_text name, const lr_version *like)
{
    lr_version *value =
        lr_flow_version(flow, name, flow->setting->never_guesses ? 0 : like->types, like->span);
    value->maker = like->maker;
    value->sources = like->sources;
    lr_known_column *column = lr_flow_append(flow, &flow->columns, value);
    column->is_assumed = true;
    flow->is_in_order = false;
    return column;
}

lr_known_column *lr_flow_find(lr_flow *flow, lr_text name)
{
    lr_known_column *column = lr_flow_search(flow, flow->columns, name);
    if (column)
        return column;
    const lr_departure *departure = departure_of(flow, name);
    for (const lr_opening *opening = flow->openings;
         opening && (!departure || opening->moment > departure->moment); opening = opening->next) {
        flow->effort += EFFORT_OF_A_PATTERN;
        if (fits(opening->pattern, name))
            return assume(flow, name, opening->value);
    }
    return NULL;
}

lr_text lr_flow_similar(lr_flow *flow, lr_text name)
{
    lr_suggestion similar = { .written = name };
    for (const lr_known_column *column = flow->columns; column && !lr_flow_is_spent(flow);
         column = column->next) {
        flow->effort += name.length * column->name->text.length;
        lr_suggestion_offer(&similar, column->name->text);
    }
    return similar.best;
}

static void report_departed(lr_flow *flow, lr_text name, lr_span span, const lr_departure *gone)
{
    lr_diagnostic *finding =
        lr_flow_report(flow, GONE, span, "column `%.*s` no longer exists here", LR_SHOW(name));
    if (!gone->new_name) {
        lr_flow_blame(flow, finding, gone->span, "removed here");
        return;
    }
    lr_flow_blame(flow, finding, gone->span,
                  lr_flow_text(flow, "renamed to `%.*s` here", LR_SHOW(gone->new_name->text)));
    lr_recipe_suggest(flow->recipe, finding, span, gone->new_name->text);
}

static void report_missing(lr_flow *flow, lr_text name, lr_span span, bool is_optional)
{
    const lr_departure *gone = departure_of(flow, name);
    if (gone && (gone->new_name || !is_optional)) {
        report_departed(flow, name, span, gone);
        return;
    }
    const lr_text similar = lr_flow_similar(flow, name);
    if (is_optional && !similar.data)
        return;
    lr_diagnostic *finding = NULL;
    if (flow->closer) {
        finding = lr_flow_report(flow, GONE, span, "column `%.*s` is not among those that remain",
                                 LR_SHOW(name));
        lr_flow_blame(flow, finding, flow->closer->statement->name, "all others are removed here");
    } else {
        const bool is_sampled = flow->setting->sample && !flow->setting->input;
        finding = lr_flow_report(flow, NO_COLUMN, span, "there is no column `%.*s` here%s",
                                 LR_SHOW(name), is_sampled ? " for any record of the sample" : "");
    }
    if (similar.data)
        lr_recipe_suggest(flow->recipe, finding, span, similar);
}

static bool is_numbered(lr_text name, lr_text base)
{
    size_t digits = name.length;
    while (digits > 0 && lr_is_digit(name.data[digits - 1]))
        digits--;
    return digits < name.length && digits == base.length + 1 && name.data[base.length] == '_' &&
           lr_text_starts_with(name, base);
}

static void report_numbered(lr_flow *flow, lr_text name, lr_span span)
{
    lr_diagnostic *finding =
        lr_flow_report(flow, NUMBERED_FIELD, span,
                       "there is no column `%.*s` in a file that has its header", LR_SHOW(name));
    lr_flow_blame(flow, finding, flow->headed_by->statement->span, "the header names the fields");
}

lr_known_column *lr_flow_expect(lr_flow *flow, lr_text name, lr_span span, bool is_optional)
{
    lr_known_column *column = lr_flow_search(flow, flow->columns, name);
    if (column)
        return column;
    column = lr_flow_find(flow, name);
    const lr_bound *header = flow->headed_by;
    if (header && (!column || column->value->maker == header) &&
        is_numbered(name, header->args[0].text))
        report_numbered(flow, name, span);
    else if (!column)
        report_missing(flow, name, span, is_optional);
    if (column)
        return column;
    column = assume(flow, name, &(lr_version){ .maker = flow->bound, .span = span });
    column->is_reported = !is_optional;
    return column;
}

void lr_flow_read(lr_flow *flow, lr_version *value)
{
    value->is_read = true;
    if (value->work)
        value->work->is_used = true;
    flow->reads = lr_flow_link(flow, value, flow->reads);
}

void lr_flow_read_all(lr_flow *flow)
{
    for (const lr_known_column *column = flow->columns; column; column = column->next)
        lr_flow_read(flow, column->value);
    for (const lr_opening *opening = flow->openings; opening; opening = opening->next)
        lr_flow_read(flow, opening->value);
}

void lr_flow_discard(lr_flow *flow, const lr_version *value, lr_span span, const char *how)
{
    lr_work *work = value->work;
    if (!work || --work->live_count > 0 || work->is_used)
        return;
    lr_diagnostic *finding = lr_flow_report(flow, WASTED, work->bound->statement->span,
                                            "what `%s` writes to `%.*s` is never used",
                                            work->bound->directive->name, LR_SHOW(value->name));
    lr_flow_blame(flow, finding, span, how);
}

void lr_flow_depart(lr_flow *flow, const lr_name *name, const lr_name *new_name, lr_span span)
{
    lr_departure *departure = lr_flow_alloc(flow, sizeof *departure);
    flow->effort += EFFORT_OF_A_DEPARTURE;
    if (!departure)
        return;
    *departure = (lr_departure){ name, new_name, span, ++flow->moment, flow->departures };
    flow->departures = departure;
}

void lr_flow_remove(lr_flow *flow, lr_known_column *column, lr_span span)
{
    lr_known_column **place = &flow->columns;
    for (; *place && *place != column; place = &(*place)->next)
        flow->effort++;
    if (*place)
        *place = column->next;
    lr_flow_discard(flow, column->value, span, "removed here");
    lr_flow_depart(flow, column->name, NULL, span);
}

void lr_flow_open(lr_flow *flow, lr_version *value)
{
    lr_opening *opening = lr_flow_alloc(flow, sizeof *opening);
    if (!opening)
        return;
    *opening = (lr_opening){ value->name, value, ++flow->moment, flow->openings };
    flow->openings = opening;
    flow->is_in_order = false;
}

void lr_flow_forget(lr_flow *flow)
{
    lr_flow_read_all(flow);
    flow->columns = NULL;
    flow->openings = NULL;
    flow->departures = NULL;
    flow->closer = NULL;
    flow->headed_by = NULL;
    flow->has_expanded = true;
    lr_flow_open(flow, lr_flow_version(flow, LR_TEXT("*"), 0, (lr_span){ 0 }));
}
