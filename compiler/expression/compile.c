#include "compiler/expression/emitter.h"
#include "runtime/vm/expression/call.h"
#include <stdlib.h>

static bool function_exists(const void *registry, lr_text name)
{
    return lr_function_named(registry, name) != NULL;
}

static lr_status compile(lr_emitter *e, lr_text source)
{
    const lr_expression_compiler *compiler = e->compiler;
    const lr_function_lookup functions = { function_exists, compiler->registry };
    lr_expr *tree = NULL;
    LR_TRY(lr_parse_expression(e->scratch, source, functions, &tree, e->error));
    lr_collect_symbols(e, tree);
    LR_TRY(e->status);
    if (compiler->optimise)
        lr_fold(e, tree);

    if (compiler->tree)
        *compiler->tree = tree;
    LR_TRY(lr_code_add_block(compiler->cx, compiler->code, &e->expression));
    e->unit.block = e->expression;
    e->unit.locals = calloc(LR_MAX_LOCALS, sizeof(lr_symbol *));
    if (!e->unit.locals)
        return LR_NOMEM;
    lr_emit_body(e, tree);
    free((void *)e->unit.locals);
    return e->status;
}

static lr_status keep_error(lr_arena *arena, lr_expression_error *error)
{
    error->message = lr_arena_copy(arena, lr_text_of(error->message));
    if (error->suggestion)
        error->suggestion = lr_arena_copy(arena, lr_text_of(error->suggestion));
    return error->message ? LR_INVALID : LR_NOMEM;
}

lr_status lr_compile_expression(const lr_expression_compiler *compiler, lr_text source,
                                uint32_t *block, lr_expression_error *error)
{
    lr_emitter e = { .compiler = compiler,
                     .scratch = compiler->tree_cx ? compiler->tree_cx
                                                  : lr_context_new(&compiler->cx->limits),
                     .error = error };
    if (!e.scratch)
        return LR_NOMEM;
    const lr_code before = *compiler->code;
    lr_status status = compile(&e, source);
    *block = e.expression;
    lr_hash_map_release(&e.symbols);
    if (status == LR_INVALID) {
        *compiler->code = before;
        status = keep_error(&compiler->cx->arena, error);
    }
    if (!compiler->tree_cx)
        lr_context_free(e.scratch);
    return status;
}
