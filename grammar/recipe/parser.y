/* The statements of a recipe. Both spellings arrive as the same tokens; see tokens.c. */
%require "3.6"
%define api.pure full
%define api.prefix {lr_recipe_}
%define api.token.prefix {LR_TOKEN_}
%define api.value.type union
%define parse.error custom
%expect 0
%param {lr_recipe_reader *reader}

%code requires {
#include "grammar/recipe/reader.h"
}

%code {
static int yylex(YYSTYPE *value, lr_recipe_reader *reader)
{
    return lr_recipe_reader_next(reader, &value->LR_TOKEN_LITERAL);
}

/* Syntax errors do not come here, so the stack has run out. */
static void yyerror(lr_recipe_reader *reader, const char *message)
{
    (void)message;
    reader->out_of_memory = true;
}

static const lr_phrase nothing;
}

%token NEWLINE NAME PROPERTIES_START
%token <lr_term> LITERAL WORD BOUNDS EXPRESSION
%nterm <lr_term> term property
%nterm <lr_phrase> argument list properties

%%

recipe
    : %empty
    | recipe NEWLINE
    | recipe ';'                 { lr_recipe_reader_finish(reader, true); }
    | recipe statement ';'       { lr_recipe_reader_finish(reader, true); }
    | recipe statement NEWLINE   { lr_recipe_reader_finish(reader, false); }
    | recipe error NEWLINE       { lr_recipe_reader_finish(reader, false); yyerrok; }
    ;

statement
    : NAME
    | statement argument         { lr_recipe_reader_add_argument(reader, $argument); }
    ;

argument
    : list
    | EXPRESSION                 { $$ = lr_recipe_reader_join(reader, nothing, $EXPRESSION); }
    | opening properties '}'     { $$ = $properties;
                                   $$.span = (lr_span){ $opening, reader->last_token.end }; }
    ;

%nterm <uint32_t> opening;
opening
    : PROPERTIES_START           { $$ = reader->last_token.start; }
    ;

list
    : term                       { $$ = lr_recipe_reader_join(reader, nothing, $term); }
    | list ',' term              { $$ = lr_recipe_reader_join(reader, $1, $term); }
    ;

term
    : LITERAL
    | WORD
    | BOUNDS LITERAL             { $$ = $BOUNDS;
                                   $$.value = $LITERAL.value;
                                   $$.span.end = $LITERAL.span.end; }
    ;

properties
    : property                   { $$ = lr_recipe_reader_join(reader, nothing, $property); }
    | properties ',' property    { $$ = lr_recipe_reader_join(reader, $1, $property); }
    ;

property
    : WORD '=' LITERAL           { $$ = (lr_term){ .kind = LR_ARG_PROPERTIES,
                                                   .span = { $WORD.span.start, $LITERAL.span.end },
                                                   .key = $WORD.span,
                                                   .value = $LITERAL.value }; }
    ;

%%

/* Going by the tokens that would have fitted, in bison's order. */
static const char *describe_wanted(const yypcontext_t *context)
{
    yysymbol_kind_t wanted[YYNTOKENS];
    const int count = yypcontext_expected_tokens(context, wanted, YYNTOKENS);
    switch (wanted[0]) {
    case YYSYMBOL_YYEOF:
        return "a directive's name";
    case YYSYMBOL_NEWLINE:
        return "an argument or the end of the statement";
    case YYSYMBOL_LITERAL:
        return count > 1 ? "another item after the comma" : "a quoted text, a number or a boolean";
    case YYSYMBOL_WORD:
        return "the name of a property";
    default:
        return count > 1 ? "`,` or the `}` that closes `prop:{`" : "`=`";
    }
}

static int yyreport_syntax_error(const yypcontext_t *context, lr_recipe_reader *reader)
{
    const char *wanted = describe_wanted(context);
    const char *message =
        yypcontext_token(context) == YYSYMBOL_NEWLINE
            ? lr_arena_printf(reader->arena, "expected %s before the end of the line", wanted)
            : lr_arena_printf(reader->arena, "expected %s, not `%.*s`", wanted,
                              LR_SHOW(lr_span_text(reader->tree->text, reader->last_token)));
    reader->out_of_memory |= !message;
    lr_recipe_reader_refuse(reader, LR_NOTE_SYNTAX, reader->last_token, message);
    return 0;
}
