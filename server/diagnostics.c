#include "server/diagnostics.h"

#include "server/values.h"

json_t *lr_diagnostics_json(const lr_diagnostics *diagnostics, const lr_source_file *source)
{
    json_t *list = json_array();
    lr_position at = { 0 };
    for (size_t i = 0; i < diagnostics->count; i++) {
        const lr_diagnostic *item = &diagnostics->items[i];
        lr_position_seek(&at, source->text, item->symptom.span.start);
        lr_json_push(&list,
                     json_pack("{s:I,s:I,s:s,s:s,s:o,s:s*}", "line", (json_int_t)at.line, "column",
                               (json_int_t)at.column, "severity", lr_severity_name(item->severity),
                               "code", lr_codes[item->code].name, "message",
                               lr_json_text(lr_text_of(item->message)), "help", item->help));
    }
    return list;
}
