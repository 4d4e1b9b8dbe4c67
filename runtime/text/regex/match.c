/* Matching within the step budget. A literal or a scan needs none. PCRE2's own limit starts afresh
 * at each place in the text, so it bounds only short texts. Those are tried at full speed under a
 * small limit; the rest run a code whose callouts count the work. */
#include "runtime/text/regex/code.h"
#include "runtime/text/utf8.h"

enum {
    SHORT_TEXT = 2048,
    SHORT_TEXT_LIMIT = 1000,
    WORK_PER_STEP = 16,        /* a callout costs a step; passing over a byte, 1 of work */
    FREE_STEPS_PER_BYTE = 8,   /* so that no text is too long for a plain pattern */
    FIRST_STACK = 32 << 10,    /* for places to go back to */
    LARGEST_STACK = 256 << 20, /* only address space, until it is used */
};

_Static_assert(PCRE2_UNSET == SIZE_MAX, "lr_search_group knows a group without a match by this");

typedef struct lr_matcher {
    size_t groups[2 * (LR_MAX_SCAN_GROUPS + 1)]; /* of a scan's match */
    pcre2_match_data *data;
    uint32_t pairs; /* that `data` has room for */
    pcre2_match_context *quick;
    pcre2_match_context *metered;
    pcre2_jit_stack *stack;
} matcher;

typedef struct meter {
    uint64_t work;
    uint64_t max_work;
    size_t start; /* of the attempt at the last callout */
    size_t position;
} meter;

static void release_matcher(void *state)
{
    const matcher *m = state;
    pcre2_match_data_free(m->data);
    pcre2_match_context_free(m->quick);
    pcre2_match_context_free(m->metered);
    pcre2_jit_stack_free(m->stack);
}

static const lr_local_kind matcher_kind = { sizeof(matcher), release_matcher };

static lr_status make_room(matcher *m, uint32_t pairs)
{
    if (!m->quick)
        m->quick = pcre2_match_context_create(NULL);
    if (!m->metered)
        m->metered = pcre2_match_context_create(NULL);
    pcre2_match_data *data = m->quick && m->metered ? pcre2_match_data_create(pairs, NULL) : NULL;
    if (!data)
        return LR_NOMEM;
    pcre2_match_data_free(m->data);
    m->data = data;
    m->pairs = pairs;
    pcre2_set_match_limit(m->quick, SHORT_TEXT_LIMIT);
    pcre2_set_match_limit(m->metered, UINT32_MAX);
    return LR_OK;
}

static int count_work(pcre2_callout_block *block, void *state)
{
    meter *m = state;
    const size_t from = block->start_match == m->start ? m->position : block->start_match;
    m->start = block->start_match;
    m->position = block->current_position;
    m->work += WORK_PER_STEP + (m->position > from ? m->position - from : 0);
    return m->work > m->max_work ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static int run(const pcre2_code *code, const lr_search *search, const matcher *m,
               pcre2_match_context *settings)
{
    const char *text = search->text.length > 0 ? search->text.data : "";
    return pcre2_match(code, (PCRE2_SPTR)text, search->text.length, search->from,
                       PCRE2_NO_UTF_CHECK, m->data, settings);
}

static uint64_t steps_due(const lr_search *search, uint64_t work)
{
    const uint64_t free_steps = (uint64_t)search->text.length * FREE_STEPS_PER_BYTE;
    return work / WORK_PER_STEP > free_steps ? work / WORK_PER_STEP - free_steps : 0;
}

/* The work at which the budget runs out, short of overflow. */
static uint64_t max_work(const lr_context *cx, const lr_search *search)
{
    const uint64_t unlimited = UINT64_MAX / WORK_PER_STEP / 4;
    const uint64_t left = cx->steps_left < unlimited ? cx->steps_left : unlimited;
    const uint64_t free_steps = (uint64_t)search->text.length * FREE_STEPS_PER_BYTE;
    return (free_steps + steps_due(search, search->work) + left) * WORK_PER_STEP;
}

static lr_status run_metered(lr_context *cx, lr_search *search, uint32_t form, matcher *m,
                             int *result)
{
    const pcre2_code *code;
    LR_TRY(lr_regex_code(cx, search->regex, form | LR_FORM_METERED, &code));
    if (!m->stack) {
        m->stack = pcre2_jit_stack_create(FIRST_STACK, LARGEST_STACK, NULL);
        pcre2_jit_stack_assign(m->metered, NULL, m->stack);
    }
    meter counted = { .work = search->work, .max_work = max_work(cx, search), .start = SIZE_MAX };
    pcre2_set_callout(m->metered, count_work, &counted);
    *result = run(code, search, m, m->metered);

    if (*result == PCRE2_ERROR_MATCHLIMIT)
        return lr_reject_limit(cx, steps);
    if (*result == PCRE2_ERROR_NOMEMORY)
        return LR_NOMEM;
    if (*result < PCRE2_ERROR_NOMATCH)
        return lr_reject_as(cx, LR_FAULT_LIMIT,
                            "the regular expression `%.*s` repeats a group too often for one match",
                            LR_SHOW(search->regex->pattern));
    const uint64_t steps = steps_due(search, counted.work) - steps_due(search, search->work);
    search->work = counted.work;
    return lr_spend(cx, steps);
}

static void take_groups(lr_search *search, const size_t *groups)
{
    search->groups = groups;
    search->start = groups[0];
    search->end = groups[1];
}

static lr_status match_code(lr_context *cx, lr_search *search, uint32_t form, matcher *m)
{
    if (m->pairs <= search->regex->group_count)
        LR_TRY(make_room(m, search->regex->group_count + 1));

    int result = PCRE2_ERROR_MATCHLIMIT;
    if (search->text.length <= SHORT_TEXT && search->work == 0) {
        const pcre2_code *code;
        LR_TRY(lr_regex_code(cx, search->regex, form, &code));
        result = run(code, search, m, m->quick);
    }
    if (result < PCRE2_ERROR_NOMATCH)
        LR_TRY(run_metered(cx, search, form, m, &result));

    search->found = result != PCRE2_ERROR_NOMATCH;
    if (search->found)
        take_groups(search, pcre2_get_ovector_pointer(m->data));
    return LR_OK;
}

static inline lr_status match_pattern(lr_context *cx, lr_search *search, uint32_t form)
{
    if (!search->matcher && !(search->matcher = lr_context_local(cx, &matcher_kind)))
        return LR_NOMEM;
    matcher *m = search->matcher;
    /* Once a search is being metered, a scan would only be unsure again. */
    const lr_scan *scan = search->work == 0 ? search->regex->scan : NULL;
    const lr_scan_result result =
        scan ? lr_scan_match(cx, scan, search->text, search->from, form & LR_FORM_WHOLE, m->groups)
             : LR_SCAN_UNSURE;
    if (result == LR_SCAN_UNSURE)
        return match_code(cx, search, form, m);
    search->found = result == LR_SCAN_FOUND;
    if (search->found)
        take_groups(search, m->groups);
    return LR_OK;
}

static void match_literal(lr_search *search)
{
    const size_t start = lr_text_find(search->text, search->regex->literal, search->from);
    search->found = start != LR_NO_POSITION;
    if (search->found) {
        search->start = start;
        search->end = start + search->regex->literal.length;
    }
}

lr_status lr_regex_matches(lr_context *cx, const lr_regex *regex, lr_text text, bool *out)
{
    lr_search search = { .regex = regex, .text = text };
    if (regex->literal.length > 0)
        search.found = lr_text_equal(text, regex->literal);
    else
        LR_TRY(match_pattern(cx, &search, LR_FORM_WHOLE));
    *out = search.found;
    return LR_OK;
}

lr_status lr_search_next(lr_context *cx, lr_search *search)
{
    /* After an empty match, the search moves on by a character. */
    if (search->found && search->start == search->end) {
        search->found = search->end < search->text.length;
        if (!search->found)
            return LR_OK;
        lr_utf8_next(search->text, &search->from);
    }
    if (search->regex->literal.length > 0)
        match_literal(search);
    else
        LR_TRY(match_pattern(cx, search, 0));
    if (search->found)
        search->from = search->end;
    return LR_OK;
}
