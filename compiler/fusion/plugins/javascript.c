/* A JavaScript stage. runtime/js runs its script. */
#include "compiler/fusion/plugin.h"
#include "runtime/js/transform.h"
#include "runtime/json/tree.h"

/* Studio leaves `{}` or `{"tables": {}}` where nothing is declared. */
static lr_status refuse_lookups(lr_lowering *l)
{
    const lr_text text = lr_property_word(l, "lookup");
    if (text.length == 0)
        return LR_OK;
    const lr_json *lookup = NULL;
    const lr_status status = lr_json_parse(l->plan->cx, text, LR_JSON_LENIENT, &lookup);
    if (status == LR_REJECT)
        return lr_stage_error(l, "lookup", "`lookup` is not JSON: %s", l->plan->cx->fault.message);
    LR_TRY(status);
    const lr_json *tables = lr_json_get(lookup, LR_TEXT("tables"));
    if (!tables || tables->length == 0)
        return LR_OK;
    return lr_stage_unsupported(l, "lookup", "`lookup` declares datasets, which only CDAP has");
}

/* What -D gives for `conn(NAME)` or `secure(KEY)` is no argument, and a script must not see it. */
static lr_status copy_arguments(const lr_lowering *l, lr_js_transform *transform)
{
    lr_property *arguments = LR_NEW_ARRAY(l->arena, lr_property, l->options->macro_count);
    if (!arguments)
        return LR_NOMEM;
    transform->arguments = arguments;
    for (size_t i = 0; i < l->options->macro_count; i++) {
        const lr_macro *given = &l->options->macros[i];
        const lr_property copy = { { lr_arena_copy(l->arena, given->name), given->name.length },
                                   { lr_arena_copy(l->arena, given->value), given->value.length } };
        if (!copy.name.data || !copy.value.data)
            return LR_NOMEM;
        if (!strchr(copy.name.data, '('))
            arguments[transform->argument_count++] = copy;
    }
    return LR_OK;
}

static lr_status lower_script(lr_lowering *l)
{
    const lr_limits *limits = l->options->environment && l->options->environment->limits
                                  ? l->options->environment->limits
                                  : &lr_default_limits;
    lr_js_transform transform = { { "the script", lr_property_text(l, "script"), "transform",
                                    limits->js_millis, limits->js_memory },
                                  .input = l->input };
    if (lr_has_javascript && limits->js_millis == 0)
        return lr_stage_unsupported(l, NULL,
                                    "the library runs JavaScript only if `max-js-millis` is set");
    LR_TRY(refuse_lookups(l));
    LR_TRY(lr_property_schema(l, "schema", &transform.output));
    if (!transform.output)
        transform.output = l->input ? l->input : l->declared;
    LR_TRY(copy_arguments(l, &transform));

    lr_node node = { LR_NODE_STEPS, .schema = transform.output, .on_error = LR_ON_ERROR_STOP,
                     .emits_errors = true };
    lr_fault fault;
    const lr_status status =
        lr_js_transform_step(l->plan, &transform, &node.parts[LR_PART_BUILT_IN], &fault);
    if (status == LR_INVALID)
        return lr_has_javascript ? lr_stage_error(l, "script", "%s", fault.message)
                                 : lr_stage_unsupported(l, NULL, "JavaScript: %s", fault.message);
    LR_TRY(status);
    return lr_add_node(l, node);
}

const lr_plugin lr_javascript_plugins[] = {
    { "JavaScript",
      .properties = LR_PROPERTIES({ "script", LR_LITERAL }, { "schema" }, { "lookup" }),
      .lower = lower_script },
    { NULL },
};
