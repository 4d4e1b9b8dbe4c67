/* The Conditional plugin. Its expression is compiled as any other is. It is run on a row with three
 * columns, each a map of just those entries that the expression names. */
#include "compiler/fusion/action.h"
#include "compiler/fusion/start_time.h"
#include "compiler/macros.h"
#include "grammar/expression/parse.h"
#include "runtime/vm/eval.h"

typedef enum variable { RUNTIME, TOKEN, GLOBAL, VARIABLE_COUNT } variable;
static const char *const variable_names[] = { "runtime", "token", "global" };

enum { MAX_KEYS = 2, EXPRESSION_ARGUMENT = 1 };

typedef struct reference {
    variable variable;
    lr_text key; /* the first subscript */
} reference;

typedef struct condition {
    const lr_program *program;
    const lr_compile_options *options;
    lr_text pipeline;
    LR_VECTOR(reference) references;
} condition;

/* ---- Running ---- */

static lr_status put(lr_context *cx, lr_value *map, lr_text key, lr_value value)
{
    if (map->type == LR_NULL)
        *map = (lr_value){ .type = LR_MAP, .map = LR_NEW(&cx->arena, lr_map) };
    const uint32_t count = map->map ? map->map->count : 0;
    lr_value *entries = LR_NEW_ARRAY(&cx->arena, lr_value, 2 * (count + 1));
    if (!map->map || !entries)
        return LR_NOMEM;
    for (uint32_t i = 0; i < 2 * count; i++)
        entries[i] = map->map->entries[i];
    entries[2 * count] = lr_string(key);
    entries[2 * count + 1] = value;
    *map->map = (lr_map){ entries, count + 1 };
    return LR_OK;
}

static lr_status read_argument(const condition *self, lr_context *cx, lr_text name, lr_value *out)
{
    const lr_macro *given = lr_macro_named(self->options, name);
    if (!given)
        return lr_reject(cx, "the expression reads runtime['%.*s']: give -D '%.*s=VALUE'",
                         LR_SHOW(name), LR_SHOW(name));
    *out = lr_string(given->value);
    return LR_OK;
}

static lr_status read_counts(const lr_action_call *call, lr_text stage, lr_value *out)
{
    lr_stage_counts counts = { 0 };
    for (uint32_t i = 0; i < call->counts->count; i++)
        if (lr_text_equal(call->counts->items[i].stage, stage))
            counts = call->counts->items[i];
    LR_TRY(put(call->cx, out, LR_TEXT("input"), lr_long((int64_t)counts.input)));
    LR_TRY(put(call->cx, out, LR_TEXT("output"), lr_long((int64_t)counts.output)));
    return put(call->cx, out, LR_TEXT("error"), lr_long((int64_t)counts.error));
}

static lr_status read_global(const condition *self, const lr_action_call *call, lr_text key,
                             lr_value *out)
{
    if (lr_text_is(key, "logical_start_time")) {
        *out = lr_long(0);
        return lr_start_time(call->cx, self->options, &out->integer);
    }
    const lr_macro *space = lr_macro_named(self->options, LR_TEXT("pipeline.namespace"));
    *out = lr_string(lr_text_is(key, "plugin")     ? lr_text_of(call->stage)
                     : lr_text_is(key, "pipeline") ? self->pipeline
                     : space                       ? space->value
                                                   : LR_TEXT("default"));
    return LR_OK;
}

static lr_status make_row(const condition *self, const lr_action_call *call, lr_row *out)
{
    lr_context *cx = call->cx;
    lr_value maps[VARIABLE_COUNT] = { { 0 } };
    for (uint32_t i = 0; i < self->references.count; i++) {
        const reference used = self->references.items[i];
        lr_value value = lr_null();
        LR_TRY(used.variable == RUNTIME ? read_argument(self, cx, used.key, &value)
               : used.variable == TOKEN ? read_counts(call, used.key, &value)
                                        : read_global(self, call, used.key, &value));
        LR_TRY(put(cx, &maps[used.variable], used.key, value));
    }
    *out = lr_row_empty(cx);
    for (variable v = 0; v < VARIABLE_COUNT; v++)
        LR_TRY(lr_row_add_named(cx, out, lr_text_of(variable_names[v]), maps[v]));
    return LR_OK;
}

static lr_status read_result(lr_action_call *call, lr_value result)
{
    if (result.type != LR_BOOLEAN && result.type != LR_STRING)
        return lr_reject(call->cx, "the expression gives %s, which is neither true nor false",
                         lr_value_describe(call->cx, result));
    call->is_true =
        result.type == LR_BOOLEAN ? result.integer != 0 : lr_text_is_word(lr_chars(result), "true");
    return LR_OK;
}

static lr_status run(const void *settings, lr_action_call *call)
{
    const condition *self = settings;
    lr_row row;
    LR_TRY(make_row(self, call, &row));
    lr_variables variables = { 0 };
    lr_evaluator *evaluator = lr_evaluator_new(self->program, call->cx, &variables);
    const uint32_t block = self->program->steps[0].args[EXPRESSION_ARGUMENT].block;
    lr_value result = lr_null();
    lr_status status = evaluator ? lr_evaluate(evaluator, block, &row, &result) : LR_NOMEM;
    if (status == LR_OK)
        status = read_result(call, result);
    lr_evaluator_free(evaluator);
    lr_variables_release(&variables);
    return status;
}

/* ---- Lowering ---- */

static bool is_among(lr_text key, const char *choices)
{
    for (lr_text rest = lr_text_of(choices); rest.length > 0;)
        if (lr_text_equal(key, lr_cut_item(&rest, '|')))
            return true;
    return false;
}

/* The keys are in the order in which they were peeled off, so the first subscript is the last. */
static lr_status add_reference(lr_lowering *l, condition *self, lr_text name, const lr_text *keys,
                               uint32_t count)
{
    reference used = { VARIABLE_COUNT, count > 0 ? keys[count - 1] : LR_TEXT("") };
    if (count == 1 && lr_text_is(name, variable_names[RUNTIME]))
        used.variable = RUNTIME;
    if (count == 2 && lr_text_is(name, variable_names[TOKEN]) &&
        is_among(keys[0], "input|output|error"))
        used.variable = TOKEN;
    if (count == 1 && lr_text_is(name, variable_names[GLOBAL]) &&
        is_among(used.key, "pipeline|namespace|plugin|logical_start_time"))
        used.variable = GLOBAL;
    if (used.variable != VARIABLE_COUNT)
        return LR_PUSH(l->arena, self->references, used);
    return lr_stage_error(
        l, "expression",
        "the expression cannot use `%.*s` so; it may read runtime['NAME'], "
        "token['STAGE']['input'], ['output'] or ['error'], and global['pipeline'], "
        "['namespace'], ['plugin'] or ['logical_start_time']",
        LR_SHOW(name));
}

static lr_status find_references(lr_lowering *l, condition *self, const lr_expr *node)
{
    lr_text keys[MAX_KEYS];
    uint32_t count = 0;
    for (; count < MAX_KEYS; node = node->children[0]) {
        if (node->kind == LR_EXPR_MEMBER)
            keys[count++] = node->name;
        else if (node->kind == LR_EXPR_INDEX && lr_expr_is_string(node->children[1]))
            keys[count++] = lr_chars(node->children[1]->value);
        else
            break;
    }
    if (node->kind == LR_EXPR_NAME)
        return add_reference(l, self, node->name, keys, count);
    for (uint32_t i = 0; i < node->count; i++)
        LR_TRY(find_references(l, self, node->children[i]));
    return LR_OK;
}

static const lr_function *find_function(const lr_registry *registry, lr_text name)
{
    lr_registry_cursor cursor = { 0 };
    const lr_function *function = NULL;
    while ((function = lr_registry_next_function(registry, &cursor)))
        if (lr_text_is(name, function->name))
            break;
    return function;
}

static bool has_function(const void *registry, lr_text name)
{
    return find_function(registry, name) != NULL;
}

/* A condition calls these without the prefix that they have in a recipe. */
static const char *const unprefixed[] = { "dq:strlen", "dq:isnull", "dq:isempty" };

/* Gives the stage options of its own, whose registry has one more family. */
static lr_status add_functions(lr_lowering *l)
{
    const lr_registry *usual = l->options->registry;
    size_t count = 0;
    while (usual->families[count].title)
        count++;
    lr_family *families = LR_NEW_ARRAY(l->arena, lr_family, count + 2);
    struct {
        lr_function functions[LR_COUNT(unprefixed) + 1];
        const lr_function *tables[2];
        lr_registry registry;
        lr_compile_options options;
    } *own = lr_arena_array(l->arena, 1, sizeof *own);
    if (!families || !own)
        return LR_NOMEM;
    for (size_t i = 0; i < LR_COUNT(unprefixed); i++) {
        const lr_function *function = find_function(usual, lr_text_of(unprefixed[i]));
        if (!function)
            break;
        own->functions[i] = *function;
        own->functions[i].name += strlen("dq:");
    }
    own->tables[0] = own->functions;
    memcpy(families, usual->families, count * sizeof *families);
    families[count] = (lr_family){ "Conditions", .functions = own->tables };
    own->registry.families = families;
    own->options = *l->options;
    own->options.registry = &own->registry;
    l->options = &own->options;
    return LR_OK;
}

static lr_status lower(lr_lowering *l)
{
    lr_text expression;
    LR_TRY(lr_property_required(l, "expression", &expression));
    condition *self = LR_NEW(l->arena, condition);
    if (!self)
        return LR_NOMEM;
    LR_TRY(add_functions(l));
    const lr_step_text step = { "set-column", { LR_TEXT("result"), expression } };
    lr_program *program = NULL;
    LR_TRY(lr_compile_steps(l, "expression", &step, 1, &program));
    *self = (condition){ program, l->options, l->graph->name };

    lr_expr *tree = NULL;
    lr_expression_error error;
    const lr_status status = lr_parse_expression(
        l->plan->cx, expression, (lr_function_lookup){ has_function, l->options->registry }, &tree,
        &error);
    LR_TRY(status == LR_INVALID ? lr_stage_error(l, "expression", "%s", error.message) : status);
    LR_TRY(find_references(l, self, tree));
    return lr_add_action(l, (lr_action){ run, self });
}

const lr_plugin lr_conditional_plugins[] = {
    { "Conditional", LR_ROLE_CONDITION, .properties = LR_PROPERTIES({ "expression" }),
      .lower = lower },
    { NULL },
};
