#include "grammar/recipe/parser.h"
#include "grammar/recipe/reader.h"
#include "runtime/base/vector.h"

/* Gives the new last item, or NULL. */
#define APPEND(reader, items, noun)                                                                \
    (LR_RESERVE((reader)->arena, items, (reader)->tree->noun##_count,                              \
                (reader)->noun##_capacity) == LR_OK                                                \
         ? &(items)[(reader)->tree->noun##_count++]                                                \
         : ((reader)->out_of_memory = true, NULL))

void lr_recipe_reader_note(lr_recipe_reader *reader, lr_syntax_note_kind kind, lr_span span,
                           const char *message)
{
    if (reader->is_skipping)
        return;
    lr_syntax_note *note = APPEND(reader, reader->tree->notes, note);
    if (note)
        *note = (lr_syntax_note){ kind, span, message };
}

void lr_recipe_reader_comment(lr_recipe_reader *reader, lr_span span)
{
    while (lr_recipe_reader_is_blank(reader, span.end - 1))
        span.end--;
    lr_span *comment = APPEND(reader, reader->tree->comments, comment);
    if (comment)
        *comment = span;
}

void lr_recipe_reader_refuse(lr_recipe_reader *reader, lr_syntax_note_kind kind, lr_span span,
                             const char *message)
{
    lr_recipe_reader_note(reader, kind, span, message);
    reader->fault_count += !reader->is_skipping && kind != LR_NOTE_MACRO;
    reader->statement.kind = LR_STATEMENT_UNREADABLE;
    reader->is_skipping = true;
    reader->slot = NULL;
}

lr_phrase lr_recipe_reader_join(lr_recipe_reader *reader, lr_phrase phrase, lr_term term)
{
    lr_term *joined = LR_NEW(reader->arena, lr_term);
    if (!joined) {
        reader->out_of_memory = true;
        return phrase;
    }
    *joined = term;
    if (phrase.last) {
        phrase.last->next = joined;
    } else {
        phrase.first = joined;
        phrase.span.start = term.span.start;
    }
    phrase.last = joined;
    phrase.span.end = term.span.end;
    phrase.count++;
    return phrase;
}

void lr_recipe_reader_add_argument(lr_recipe_reader *reader, lr_phrase phrase)
{
    lr_phrase *added = LR_NEW(reader->arena, lr_phrase);
    if (!added) {
        reader->out_of_memory = true;
        return;
    }
    *added = phrase;
    if (reader->last_argument)
        reader->last_argument->next = added;
    else
        reader->statement.arguments = added;
    reader->last_argument = added;
}

void lr_recipe_reader_finish(lr_recipe_reader *reader, bool has_semicolon)
{
    const lr_tree *tree = reader->tree;
    if (!reader->has_begun && tree->statement_count > 0 &&
        tree->statements[tree->statement_count - 1].kind == LR_STATEMENT_EMPTY)
        return;
    lr_statement *added = APPEND(reader, reader->tree->statements, statement);
    reader->statement.has_semicolon = has_semicolon;
    if (!reader->has_begun)
        reader->statement.span = reader->last_token;
    if (added)
        *added = reader->statement;
    reader->statement = (lr_statement){ 0 };
    reader->last_argument = NULL;
    reader->slot = NULL;
    reader->has_begun = false;
    reader->is_skipping = false;
}

lr_status lr_parse_recipe(lr_arena *arena, lr_text text, lr_syntax_lookup *lookup, const void *user,
                          lr_tree *out)
{
    *out = (lr_tree){ .text = text };
    lr_recipe_reader reader = { .arena = arena,
                                .tree = out,
                                .lexer = lr_lexer_new(arena, text),
                                .lookup = lookup,
                                .user = user };
    if (!reader.lexer)
        return LR_NOMEM;
    return lr_recipe_parse(&reader) != 0 || reader.out_of_memory ? LR_NOMEM : LR_OK;
}
