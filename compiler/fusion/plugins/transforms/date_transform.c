/* DateTransform. */
#include "compiler/fusion/plugins/transforms/transform.h"
#include "runtime/time/pattern.h"
#include "runtime/time/temporal.h"

#define SOURCE_TYPES (LR_A(STRING) | LR_A(LONG) | LR_A(INT))

typedef struct date_field {
    lr_text source;
    uint32_t target; /* a slot of the output */
} date_field;

typedef struct dates {
    const lr_schema *output;
    LR_VECTOR(date_field) fields;
    const lr_date_pattern *from; /* NULL if the stage has no `sourceFormat` */
    const lr_date_pattern *to;
    int32_t ticks; /* a second's worth, of a source that is a number */
} dates;

static lr_status reformat(lr_context *cx, const dates *self, lr_value source, lr_buffer *out)
{
    lr_value time;
    if (source.type != LR_STRING) {
        if (!lr_seconds_in_range(source.integer / self->ticks))
            return lr_reject_year_range(cx);
        time = lr_timestamp_from_epoch(source.integer, self->ticks);
    } else if (self->from) {
        LR_TRY(lr_date_parse_lenient(cx, self->from, lr_chars(source), &time));
    } else {
        return lr_reject(cx, "it is a string, and the stage has no `sourceFormat`");
    }
    return lr_date_format_lenient(cx, self->to, time, out);
}

static lr_status fill_target(lr_call *call, const date_field *field, const lr_row *input,
                             lr_value *out)
{
    lr_context *cx = call->cx;
    const dates *self = call->prepared;
    const lr_field *target = &self->output->fields[field->target];
    lr_value source;
    LR_TRY(lr_read_field(cx, input, field->source, SOURCE_TYPES, &source));
    if (source.type == LR_NULL || (source.type == LR_STRING && source.length == 0)) {
        *out = lr_null();
        if (lr_schema_is_nullable(target->type))
            return LR_OK;
        return lr_transform_error(call, input, LR_ERROR_BAD_TEXT,
                                  lr_reject(cx, "`%.*s` has no date, and `%.*s` is not nullable",
                                            LR_SHOW(field->source), LR_SHOW(target->name)));
    }
    lr_buffer text = lr_scratch(cx);
    LR_TRY(lr_blame_field(cx, field->source, reformat(cx, self, source, &text)));
    return lr_field_from_text(cx, target, lr_buffer_view(&text), out);
}

static lr_status transform_dates(lr_call *call, lr_row *row)
{
    const dates *self = call->prepared;
    lr_row output;
    LR_TRY(lr_start_row(call->cx, self->output, row, &output));
    for (uint32_t i = 0; i < self->fields.count; i++) {
        const date_field *field = &self->fields.items[i];
        LR_TRY(fill_target(call, field, row, &output.cells[field->target]));
    }
    return lr_finish_row(call->cx, self->output, &output, row);
}

static lr_status read_pattern(lr_lowering *l, const char *property, const lr_date_pattern **out)
{
    const lr_text text = lr_property_text(l, property);
    if (text.length == 0)
        return LR_OK;
    return lr_blame_property(l, property,
                             lr_date_pattern_compile(l->plan->cx, text, LR_DATE_LENIENT, out));
}

static lr_status read_fields(lr_lowering *l, dates *self)
{
    lr_text_list sources = { 0 };
    lr_text_list targets = { 0 };
    LR_TRY(lr_property_list(l, "sourceFields", ',', &sources));
    LR_TRY(lr_property_list(l, "targetFields", ',', &targets));
    if (sources.count == 0 || sources.count != targets.count)
        return lr_stage_error(l, "targetFields",
                              "it needs `sourceFields`, and as many `targetFields`");
    for (uint32_t i = 0; i < sources.count; i++) {
        date_field field = { sources.items[i] };
        LR_TRY(lr_check_input(l, "sourceFields", field.source, SOURCE_TYPES));
        const lr_field *source = lr_record_field(l->input, field.source);
        if (!self->from && source && lr_schema_value_type(source->type) == LR_STRING)
            return lr_stage_error(l, "sourceFields",
                                  "`%.*s` is a string, so it needs `sourceFormat`",
                                  LR_SHOW(field.source));
        LR_TRY(lr_output_slot(l, "targetFields", self->output, targets.items[i], LR_ANY,
                              &field.target));
        LR_TRY(LR_PUSH(l->arena, self->fields, field));
    }
    return LR_OK;
}

static lr_status lower_date_transform(lr_lowering *l)
{
    static const lr_directive step = { "transform-dates", .run = transform_dates };
    const char *unit = "secondsOrMilliseconds";
    dates self = { .ticks = lr_property_is(l, unit, "Seconds") ? 1 : LR_MILLIS_PER_SECOND };
    if (self.ticks > 1 && !lr_property_is(l, unit, "Milliseconds") && !lr_property_is(l, unit, ""))
        return lr_stage_error(l, unit, "`%s` must be Seconds or Milliseconds", unit);
    LR_TRY(lr_output_schema(l, "schema", &self.output));
    LR_TRY(read_pattern(l, "sourceFormat", &self.from));
    LR_TRY(read_pattern(l, "targetFormat", &self.to));
    if (!self.to)
        return lr_stage_error(l, "targetFormat", "it needs `targetFormat`");
    LR_TRY(read_fields(l, &self));
    lr_node node = lr_transform_node(self.output);
    node.emits_errors = true;
    return lr_add_transform(l, &step, &self, sizeof self, node);
}

const lr_plugin lr_date_transform_plugins[] = {
    { "DateTransform", .lower = lower_date_transform,
      .properties = LR_PROPERTIES({ "sourceFields" }, { "sourceFormat" }, { "targetFields" },
                                  { "targetFormat" }, { "secondsOrMilliseconds" }, { "schema" }) },
    { NULL },
};
