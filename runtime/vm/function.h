/* The one declaration of a function or method of the expression language. */
#pragma once

#include "runtime/data/row.h"

/* The receivers of a method of `this` or a nested record. No other object is ever passed. */
#define LR_ROWS (LR_A(OBJECT) | LR_A(RECORD))

typedef struct lr_invocation {
    lr_context *cx;
    const lr_value *args; /* a method's receiver comes first; none is lazy */
    uint32_t count;
    int32_t variant;
    const void *prepared; /* NULL unless `prepare` ran */
} lr_invocation;

typedef struct lr_function {
    const char *name;   /* "toInteger", "string:trim"; for a method, "trim" */
    lr_types receivers; /* the types that have this method; 0 for a function */

    /* Parameters after the receiver, as the manual shows them: "string? s, int from, [int to]".
     * `?` lets null through, `[ ]` marks those that may be left out, and a last `any? x...` takes
     * any number, spreading a single array. Arguments are checked and converted before `run`:
     *
     *   int, long    any integer or whole decimal that fits; read `.integer`
     *   double       any number, as a double; read `.real`
     *   integer      short, int or long, unconverted
     *   number       any number, unconverted
     *   char         a char or a string of one unit, as a char
     *   sequence     an array, list or set
     *   temporal     a date, time, datetime or timestamp
     *   row          `this`; read `.record`, whose cells may be lazy
     *   any          anything but null
     *   other names  exactly that type of LR_TYPES; several may be joined by `|`
     *
     * Declarations may share a name. The first that fits the arguments is called. */
    const char *params;
    lr_types gives; /* 0 if that depends on the arguments, and then `infer` says how */
    const char *doc;

    /* Shown in the manual and run as a test. The result is as `--to jsonl` writes it, or NULL if it
     * cannot be known. The expression needs no columns. */
    const char *example;
    const char *result;

    bool null_gives_null; /* a null first argument gives null without a call */
    bool impure;          /* reads a clock or changes an argument, so it is never folded */
    int32_t variant;      /* lets one C function serve several */

    /* Optional. When argument `prepared_from` (counted as in `args`) is a constant string, this
     * runs once at load with the program's arena in `cx`. If it rejects, it is as if it had not
     * run, and `run` meets the fault again. */
    uint32_t prepared_from;
    lr_status (*prepare)(lr_context *cx, lr_text constant, int32_t variant, const void **prepared);

    lr_status (*run)(const lr_invocation *in, lr_value *out);

    /* The types that `run` may give for arguments of these types. */
    lr_types (*infer)(const lr_types *args, uint32_t count);
    bool reads_column; /* called on `this` with a name, it reads only the column of that name */
} lr_function;

/* An `infer` for a function whose result may be anything, such as an item of a collection. */
static inline lr_types lr_infer_anything(const lr_types *args, uint32_t count)
{
    (void)args, (void)count;
    return LR_ANY;
}

/* The types that a call may give for arguments of these types, which the function takes. */
static inline lr_types lr_result_types(const lr_function *function, const lr_types *args,
                                       uint32_t count)
{
    const lr_types passed_null = function->null_gives_null && count > 0 ? args[0] & LR_A(NULL) : 0;
    return (function->infer ? function->infer(args, count) : function->gives) | passed_null;
}
