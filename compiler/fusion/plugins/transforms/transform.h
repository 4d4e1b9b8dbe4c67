/* What the small transforms have in common. Each is one built-in step, whose settings are worked
 * out when its stage is lowered. Unlike directives, they find a field by its exact name.
 *
 * A row can go wrong in three ways. It *fails* if the step rejects it, and that stops the run. It
 * is an *error* if the step passes it to lr_transform_error. And where CDAP would lose it without a
 * word, lr_reject_lost_row rejects its record and lets the run go on. */
#pragma once

#include "compiler/fusion/plugin.h"
#include "runtime/data/schema/match.h"

/* ---- Lowering ---- */

/* A node whose rows have that schema, which may be NULL, and whose failures stop the run. */
static inline lr_node lr_transform_node(const lr_schema *schema)
{
    return (lr_node){ LR_NODE_STEPS, .schema = schema, .on_error = LR_ON_ERROR_STOP };
}

/* Gives the node a step, whose `prepared` is a copy of the settings. The second also adds it. */
lr_status lr_set_transform(lr_lowering *l, const lr_directive *step, const void *settings,
                           size_t size, lr_node *node);
lr_status lr_add_transform(lr_lowering *l, const lr_directive *step, const void *settings,
                           size_t size, lr_node node);

/* The schema in a property, or else the stage's `outputSchema`. Refuses a stage without either. */
lr_status lr_output_schema(lr_lowering *l, const char *property, const lr_schema **out);

/* The same for a formatter's `schema`, which must have just one field, of those types. */
lr_status lr_one_field_schema(lr_lowering *l, lr_types types, const lr_schema **out);

/* Passes a status on, but refuses the property if the plan's context has rejected its value. */
lr_status lr_blame_property(lr_lowering *l, const char *property, lr_status status);

/* Refuses the property unless the field, if it is not NULL, holds one of the types or null. */
lr_status lr_require_type(lr_lowering *l, const char *property, const lr_field *field,
                          lr_types types);

/* Refuses the property if the input's schema is known, and has no such field of those types. */
lr_status lr_check_input(lr_lowering *l, const char *property, lr_text name, lr_types types);

/* Reads a property that must name one field of the input, and checks that field. */
lr_status lr_input_property(lr_lowering *l, const char *property, lr_types types, lr_text *out);

/* Finds the position of a field of those types in the output's schema, or refuses the property. */
lr_status lr_output_slot(lr_lowering *l, const char *property, const lr_schema *output,
                         lr_text name, lr_types types, uint32_t *out);

/* Boolean, int, long, float, double, bytes or string, in any case; else NULL. */
const lr_schema *lr_simple_type_named(lr_text name);

enum { LR_MAX_ENTRY_PARTS = 3 };

typedef struct lr_entry {
    lr_text parts[LR_MAX_ENTRY_PARTS];
} lr_entry;

typedef LR_VECTOR(lr_entry) lr_entry_list;

/* Reads entries between commas, each with as many parts between colons as `form` has: "in:out". The
 * parts are trimmed and must not be empty. Further colons belong to the last part. */
lr_status lr_property_entries(lr_lowering *l, const char *property, const char *form,
                              lr_entry_list *out);

/* The same, but there must be an entry, and no two may start with the same name. */
lr_status lr_required_entries(lr_lowering *l, const char *property, const char *form,
                              lr_entry_list *out);

/* The first entry that starts with the name, or NULL. */
const lr_entry *lr_find_entry(const lr_entry_list *entries, lr_text name);

/* Replaces `*schema` with a copy in which one of its fields has another name and type. */
lr_status lr_replace_field(lr_lowering *l, const char *property, const lr_field *field,
                           lr_text name, const lr_schema *type, const lr_schema **schema);

/* ---- Running ---- */

#define LR_TEXT_OR_BYTES (LR_A(STRING) | LR_A(BYTES))

/* The slot of the column with exactly that name, or LR_MISSING. */
int32_t lr_field_slot(const lr_row *row, lr_text name);

/* Reads a plain value, which is null or of one of the types. A missing column rejects. */
lr_status lr_read_field(lr_context *cx, const lr_row *row, lr_text name, lr_types types,
                        lr_value *out);

/* A row of the output's fields, each with the value of its namesake in `from`, or else null. `from`
 * may be NULL. Once its cells are set, lr_finish_row checks them against the schema. */
lr_status lr_start_row(lr_context *cx, const lr_schema *output, const lr_row *from, lr_row *out);
lr_status lr_finish_row(lr_context *cx, const lr_schema *output, const lr_row *filled, lr_row *out);

/* As lr_start_row in place, but one field of the row is not copied. */
lr_status lr_start_row_without(lr_context *cx, const lr_schema *output, lr_text name, lr_row *row);

/* CDAP's conversion of text to a field's type. A time is read as the number that is stored. */
lr_status lr_field_from_text(lr_context *cx, const lr_field *field, lr_text text, lr_value *out);

/* Java's text for what is stored, as a string; null stays null. Bytes and decimals, for which Java
 * has no text, are as lariat writes them in CSV. `declared` may be NULL. */
lr_status lr_field_to_text(lr_context *cx, const lr_schema *declared, lr_value *value);

enum { LR_ERROR_BAD_TEXT = 31, LR_ERROR_BAD_FIELD = 400 };

/* Passes a status on, but turns a rejection into an error of the input row, with that code. The
 * node must have `emits_errors`. */
lr_status lr_transform_error(lr_call *call, const lr_row *input, int32_t code, lr_status status);

#define lr_reject_lost_row(cx, ...) lr_reject_as((cx), LR_FAULT_SENT_TO_ERROR, __VA_ARGS__)
