/* Finds where an expression ends. What it means is for the grammar of expressions. */
#include "grammar/recipe/reader.h"

/* Each expression with an unclosed brace or comment costs a pass over the rest of the text. */
enum { MAX_UNCLOSED = 32 };

typedef struct expression_scan {
    uint32_t depth; /* of braces within the expression */
    lr_span word;   /* the last one, if only blanks have come since */
    lr_span macro;  /* the first one */
    bool in_comment;
} expression_scan;

static void observe(lr_recipe_reader *reader, expression_scan *seen, lr_recipe_lexeme lexeme)
{
    if (lexeme.kind == LR_RECIPE_LEXEME_BLANKS)
        return;
    const bool is_word = lexeme.kind == LR_RECIPE_LEXEME_WORD;
    if (is_word && seen->depth > 0 && seen->word.end > 0)
        lr_recipe_reader_note(reader, LR_NOTE_NESTED_WORDS,
                              (lr_span){ seen->word.start, lexeme.span.end }, NULL);
    if (lexeme.kind == LR_RECIPE_LEXEME_SIGNED_FRACTION)
        lr_recipe_reader_note(reader, LR_NOTE_SIGNED_FRACTION, lexeme.span, NULL);
    if (lexeme.kind == LR_RECIPE_LEXEME_TEXT)
        lr_recipe_reader_note(reader, LR_NOTE_STRING, lexeme.span, NULL);
    if (lexeme.kind == LR_RECIPE_LEXEME_MACRO && seen->macro.end == 0)
        seen->macro = lexeme.span;
    seen->word = is_word ? lexeme.span : (lr_span){ 0 };
    seen->in_comment = lexeme.kind == LR_RECIPE_LEXEME_COMMENT;
}

/* Gives the offset of the first `}` that closes nothing within, or else one from `limit` up. */
static uint32_t walk(lr_recipe_reader *reader, uint32_t at, uint32_t limit, expression_scan *seen)
{
    while (at < limit) {
        const char first = lr_recipe_reader_char(reader, at);
        if (first == '}' && seen->depth == 0)
            break;
        seen->depth += (first == '{') - (first == '}');
        const lr_recipe_lexeme lexeme = lr_recipe_reader_peek(reader, at, LR_EXPECT_EXPRESSION);
        observe(reader, seen, lexeme);
        at = lexeme.span.end;
    }
    return at;
}

static void refuse_macro(lr_recipe_reader *reader, const expression_scan *seen)
{
    if (seen->macro.end > 0)
        lr_recipe_reader_refuse(reader, LR_NOTE_MACRO, seen->macro, NULL);
}

void lr_scan_expression(lr_recipe_reader *reader, lr_term *term)
{
    expression_scan seen = { 0 };
    if (reader->unclosed_count < MAX_UNCLOSED &&
        walk(reader, term->value.start, term->value.end, &seen) > reader->line_end)
        reader->unclosed_count++;
    term->ends_in_comment = seen.in_comment;
    refuse_macro(reader, &seen);
}

bool lr_cut_expression(lr_recipe_reader *reader, lr_span opener, lr_term *term)
{
    const uint32_t length = (uint32_t)reader->tree->text.length;
    const size_t note_count = reader->tree->note_count;
    expression_scan seen = { 0 };
    const uint32_t end = walk(reader, opener.end, length, &seen);
    if (end >= length) {
        reader->tree->note_count = note_count;
        reader->at = ++reader->unclosed_count < MAX_UNCLOSED ? reader->line_end : length;
        lr_recipe_reader_refuse(reader, LR_NOTE_SYNTAX, opener, "no `}` closes this `exp:{`");
        return false;
    }
    *term = (lr_term){ .kind = LR_ARG_EXPRESSION,
                       .span = { opener.start, end + 1 },
                       .value = { opener.end, end } };
    reader->at = end + 1;
    refuse_macro(reader, &seen);
    return true;
}
