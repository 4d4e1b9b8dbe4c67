/* The grammar of expressions. disambiguate.c has already turned line ends into `;`, and given the
 * brackets and colons that have several meanings a token for each. */
%require "3.8"
%expect 0
%define api.pure full
%define api.prefix {lr_expression_yy}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.header.include {"grammar/expression/parser.h"}
%param {lr_expression_reader *reader}

%code requires {
#include "grammar/expression/reader.h"
}

%code {
static int yylex(YYSTYPE *value, lr_expression_reader *reader);
static void yyerror(lr_expression_reader *reader, const char *message);

#define YYMAXDEPTH 100000
#define YYMALLOC(size) allocate(reader, (size))
#define YYFREE(piece) (void)(piece)

static void *allocate(lr_expression_reader *reader, size_t size)
{
    void *piece = lr_arena_alloc(&reader->cx->arena, size);
    if (!piece)
        reader->status = LR_NOMEM;
    return piece;
}

#define NODE(kind, token) lr_expr_new(reader, LR_EXPR_##kind, (token))
#define ADD(parent, child) lr_expr_add(reader, (parent), (child))
#define BINARY(left, sign, right) ADD(ADD(NODE(BINARY, sign), left), right)
#define BODY(statement, before) ((statement) ? (statement) : NODE(BLOCK, before))
}

%token <lr_lexeme> NAME LITERAL IF ELSE FOR WHILE NEW VAR RETURN FUNCTION BREAK CONTINUE ARROW
%token <lr_lexeme> ASSIGN OR AND EQUALITY RELATION RANGE PRODUCT PREFIX
%token <lr_lexeme> '?' '|' '^' '&' '+' '-' '(' ')' '[' ']' '{' '}'
%token <lr_lexeme> MEASURE    /* `size` or `empty` */
%token <lr_lexeme> MEASURED   /* a `(` after one of those */
%token <lr_lexeme> BLOCK      /* a `{` before statements */
%token <lr_lexeme> PARAMETERS /* a `(` whose `)` is followed by an arrow */
%token <lr_lexeme> COLUMN     /* a `:` and a string, where an operand is due */
%token QUALIFIER              /* a `:` after a namespace */
%token FOREIGN                /* an operator of other languages */

%type <lr_expr *> text statements statement block_start block declaration loop_name
%type <lr_expr *> expression operand callee arguments items set entries
%type <lr_expr *> function_start function_names arrow_start arrow_names

%precedence THEN
%precedence ELSE
%right ASSIGN '?'
%left OR
%left AND
%left '|'
%left '^'
%left '&'
%nonassoc EQUALITY
%nonassoc RELATION
%nonassoc RANGE
%left '+' '-'
%left PRODUCT
%precedence PREFIX MEASURE

%%

whole: text                                   { reader->tree = $1; }

text:
  statement                                   { $$ = ADD(NODE(BLOCK, (lr_lexeme){ 0 }), $1); }
| text ';' statement                          { $$ = ADD($1, $3); }

block_start: BLOCK                            { $$ = NODE(BLOCK, $1); }

statements:
  block_start statement                       { $$ = ADD($1, $2); }
| statements ';' statement                    { $$ = ADD($1, $3); }

block: statements '}'                         { $$ = lr_expr_until($1, $2); }

statement:
  %empty                                      { $$ = NULL; }
| expression
| block
| declaration
| declaration ASSIGN expression               {
        if ($2.op != LR_OPERATOR_NONE && reader->status == LR_OK)
            reader->status = lr_syntax_error(reader, $2.span, "a new local is set with `=`");
        $$ = ADD($1, $3);
    }
| IF '(' expression ')' statement %prec THEN  { $$ = ADD(ADD(NODE(IF, $1), $3), BODY($5, $4)); }
| IF '(' expression ')' statement ELSE statement
    { $$ = ADD(ADD(ADD(NODE(IF, $1), $3), BODY($5, $4)), BODY($7, $6)); }
| FOR '(' loop_name ':' expression ')' statement
    { $$ = ADD(ADD(ADD(NODE(FOR, $1), $3), $5), BODY($7, $6)); }
| WHILE '(' expression ')' statement          { $$ = ADD(ADD(NODE(WHILE, $1), $3), BODY($5, $4)); }
| RETURN                                      { $$ = NODE(RETURN, $1); }
| RETURN expression                           { $$ = ADD(NODE(RETURN, $1), $2); }
| BREAK                                       { $$ = NODE(BREAK, $1); }
| CONTINUE                                    { $$ = NODE(CONTINUE, $1); }

declaration: VAR NAME                         { $$ = NODE(VAR, $2); $$->span.start = $1.span.start; }

loop_name:
  declaration
| NAME                                        { $$ = NODE(NAME, $1); }

expression:
  operand
| expression ASSIGN expression                { $$ = lr_expr_assignment(reader, $1, $2, $3); }
| expression '?' expression ':' expression %prec '?'
    { $$ = ADD(ADD(ADD(NODE(CONDITIONAL, $2), $1), $3), $5); $$->op = LR_OPERATOR_NONE; }
| expression '?' ':' expression %prec '?'     { $$ = BINARY($1, $2, $4); }
| expression OR expression                    { $$ = BINARY($1, $2, $3); }
| expression AND expression                   { $$ = BINARY($1, $2, $3); }
| expression '|' expression                   { $$ = BINARY($1, $2, $3); }
| expression '^' expression                   { $$ = BINARY($1, $2, $3); }
| expression '&' expression                   { $$ = BINARY($1, $2, $3); }
| expression EQUALITY expression              { $$ = BINARY($1, $2, $3); }
| expression RELATION expression              { $$ = BINARY($1, $2, $3); }
| expression RANGE expression                 { $$ = BINARY($1, $2, $3); }
| expression '+' expression                   { $$ = BINARY($1, $2, $3); }
| expression '-' expression                   { $$ = BINARY($1, $2, $3); }
| expression PRODUCT expression               { $$ = BINARY($1, $2, $3); }
| PREFIX expression                           { $$ = ADD(NODE(UNARY, $1), $2); }
| MEASURE expression                          { $$ = ADD(NODE(UNARY, $1), $2); }
| '-' expression %prec PREFIX
    { $$ = ADD(NODE(UNARY, $1), $2); $$->op = LR_OPERATOR_NEGATE; }

operand:
  LITERAL                                     { $$ = lr_expr_literal(reader, $1); }
| NAME                                        { $$ = NODE(NAME, $1); }
| COLUMN                                      { $$ = lr_expr_column(reader, $1); }
| '(' expression ')'                          { $$ = lr_expr_until(ADD(NODE(GROUP, $1), $2), $3); }
| MEASURE MEASURED expression ')'             { $$ = lr_expr_until(ADD(NODE(UNARY, $1), $3), $4); }
| '[' ']'                                     { $$ = lr_expr_until(NODE(ARRAY, $1), $2); }
| items ']'                                   { $$ = lr_expr_until($1, $2); }
| '{' '}'                                     { $$ = lr_expr_until(NODE(SET, $1), $2); }
| set '}'                                     { $$ = lr_expr_until($1, $2); }
| '{' ':' '}'                                 { $$ = lr_expr_until(NODE(MAP, $1), $3); }
| entries '}'                                 { $$ = lr_expr_until($1, $2); }
| operand '.' NAME                            { $$ = ADD(NODE(MEMBER, $3), $1); }
| operand '[' expression ']'
    { $$ = lr_expr_until(ADD(ADD(NODE(INDEX, $2), $1), $3), $4); }
| callee ')'                                  { $$ = lr_expr_end_call($1, $2); }
| arguments ')'                               { $$ = lr_expr_end_call($1, $2); }
| function_start ')' block                    { $$ = ADD($1, $3); }
| function_names ')' block                    { $$ = ADD($1, $3); }
| arrow_start ')' ARROW block                 { $$ = ADD($1, $4); }
| arrow_names ')' ARROW block                 { $$ = ADD($1, $4); }
| NAME ARROW block                            { $$ = ADD(ADD(NODE(FUNCTION, $2), NODE(NAME, $1)), $3); }

callee:
  NAME '('                                    { $$ = NODE(CALL, $1); }
| NAME QUALIFIER NAME '('                     { $$ = lr_expr_qualified(reader, $1, $3); }
| NEW '('                                     { $$ = NODE(NEW, $1); }
| operand '.' NAME '('                        { $$ = ADD(NODE(METHOD, $3), $1); }

arguments:
  callee expression                           { $$ = ADD($1, $2); }
| arguments ',' expression                    { $$ = ADD($1, $3); }

items:
  '[' expression                              { $$ = ADD(NODE(ARRAY, $1), $2); }
| items ',' expression                        { $$ = ADD($1, $3); }

set:
  '{' expression                              { $$ = ADD(NODE(SET, $1), $2); }
| set ',' expression                          { $$ = ADD($1, $3); }

entries:
  '{' expression ':' expression               { $$ = ADD(ADD(NODE(MAP, $1), $2), $4); }
| entries ',' expression ':' expression       { $$ = ADD(ADD($1, $3), $5); }

function_start: FUNCTION '('                  { $$ = NODE(FUNCTION, $1); }

function_names:
  function_start NAME                         { $$ = ADD($1, NODE(NAME, $2)); }
| function_names ',' NAME                     { $$ = ADD($1, NODE(NAME, $3)); }

arrow_start: PARAMETERS                       { $$ = NODE(FUNCTION, $1); }

arrow_names:
  arrow_start NAME                            { $$ = ADD($1, NODE(NAME, $2)); }
| arrow_names ',' NAME                        { $$ = ADD($1, NODE(NAME, $3)); }

%%

static int yylex(YYSTYPE *value, lr_expression_reader *reader)
{
    if (reader->status != LR_OK)
        return TOKEN_LR_EXPRESSION_YYerror;
    value->TOKEN_NAME = reader->lexemes.items[reader->taken++];
    return value->TOKEN_NAME.kind;
}

/* Failures are explained once the parser has stopped. */
static void yyerror(lr_expression_reader *reader, const char *message)
{
    (void)reader, (void)message;
}

lr_status lr_expression_build(lr_expression_reader *reader)
{
    enum { PARSED, MALFORMED, TOO_DEEP };
    const int outcome = yyparse(reader);
    LR_TRY(reader->status);
    if (outcome == TOO_DEEP)
        return lr_expression_refuse(reader->cx, reader->error, LR_EXPRESSION_TOO_LARGE,
                                    reader->lexemes.items[reader->taken - 1].span,
                                    "the expression has too many levels of nesting");
    return outcome == MALFORMED ? lr_expression_unexpected(reader) : LR_OK;
}
