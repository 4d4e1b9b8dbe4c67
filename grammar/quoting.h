/* The quoting that a column's name, as in `:'Unit Price'`, shares with a string of an expression.
 * `\\`, `\uXXXX` and an escaped quote are decoded, and any other backslash stands for itself. */
#pragma once

#include "runtime/data/context.h"

static inline bool lr_is_quote(char c)
{
    return c == '\'' || c == '"';
}

/* `quoted` starts and ends with its quote. The result is in cx->arena, with a NUL after it. Rejects
 * half a surrogate pair. */
lr_status lr_unquote(lr_context *cx, lr_text quoted, lr_text *out);

/* Writes a text as it must stand between two of that quote. If `outer_quote` is not 0, the result
 * may in turn stand in a recipe's text that has those quotes. */
void lr_write_escaped(lr_text text, char quote, char outer_quote, lr_buffer *out);

/* Writes a colon and the name in quotes. `outer_quote` is as above. */
void lr_write_quoted_column(lr_text name, char outer_quote, lr_buffer *out);

/* A column as a directive's argument: a colon and the name, in quotes only if it needs them. The
 * result is in the arena, and is NULL when memory runs out. */
const char *lr_spell_column(lr_arena *arena, lr_text name);
