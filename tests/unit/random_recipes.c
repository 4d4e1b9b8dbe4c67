#include "tests/unit/random_recipes.h"

/* Few names, which differ in case and meet those that parsers derive, so that they often collide.
 */
static const char *const names[] = { "a", "A", "b", "c", "a_1", "a_b", "B_x" };

/* In these, `@` stands for a name and `%` for an expression. */
static const char *const lines[] = {
    "drop :@",
    "drop :@,:@",
    "keep :@,:@,:@",
    "rename :@ :@",
    "swap :@ :@",
    "set-headers :@,:@",
    "change-column-case upper",
    "cleanse-column-names",
    "columns-replace 's/_.*//'",
    "copy :@ :@",
    "copy :@ :@ true",
    "merge :@ :@ :@ '-'",
    "fill-null-or-empty :@ '1'",
    "set-column :@ exp:{%}",
    "set-column :@ exp:{%}",
    "set-column :@ exp:{%}",
    "set-type :@ int",
    "set-type :@ string",
    "set-type :@ double",
    "set-type :@ boolean",
    "set-type :@ decimal",
    "set-type :@ bytes",
    "trim :@",
    "find-and-replace :@,:@ 's/^ *$/x/'",
    "parse-as-csv :@ ','",
    "parse-as-csv :@ ',' true",
    "parse-as-json :@",
    "parse-as-json :@ 0",
    "parse-as-json :@ 1",
    "parse-xml-to-json :@",
    "parse-xml-to-json :@ 0",
    "split-to-columns :@ ','",
    "split-to-rows :@ ','",
    "set-record-delim :@ ','",
    "flatten :@,:@",
    "split :@ ',' :@ :@",
    "extract-regex-groups :@ '(\\d)(x)?'",
    "create-record :@ :@,:@",
    "flatten-record :@",
    "write-as-json-map :@",
    "write-as-csv :@",
    "json-path :@ :@ '$.b'",
    "hash :@ 'MD5' true",
    "mask-number :@ '#x'",
    "mask-shuffle :@",
    "mask-keep-last :'@' 1",
    "parse-as-number :@ 'de-DE'",
    "parse-as-simple-date :@ 'd'",
    "parse-as-date :@",
    "encode hex :@",
    "split-email :@",
    "parse-timestamp :@",
    "format-date :@ 'yyyy'",
    "diff-date :@ :now :@",
    "parse-as-currency :@ :@",
    "quantize :@ :@ 0:5=low",
    "filter-row exp:{%} true",
    "filter-empty-or-null :@",
    "set-variable @ exp:{%}",
    "increment-variable @ 1 exp:{%}",
    "send-to-error-and-continue exp:{%}",
};
static const char *const leaves[] = {
    "@",   "@",   "@",    "1",    "2147483647", "9223372036854775807L", "1.5",      "2B",
    "'x'", "'7'", "null", "true", "@.b",        "this.getValue('@')",   "dq_total", ":'@'"
};
static const char *const branches[] = {
    "(% + %)",  "(% - %)",       "(% * %)",        "(% / %)",       "(% == %)",       "(% < %)",
    "(% && %)", "(% ?: %)",      "(% ? % : %)",    "(-%)",          "(!%)",           "size(%)",
    "empty(%)", "[%, %]",        "coalesce(%, %)", "NullToZero(%)", "(%).toString()", "@.length()",
    "(@ = %)",  "(% =~ [1, 2])", "(% & %)",
};
static const char *const values[] = {
    "null",
    "1",
    "2.5",
    "true",
    "\"\"",
    "\" \"",
    "\"7\"",
    "\"x,y\"",
    "\"a,b\"",
    "\"$3\"",
    "[1,\"x\"]",
    "[]",
    "{}",
    "{\"b\":1,\"x\":null}",
    "\"{\\\"b\\\":[2]}\"",
    "\"<b>1</b>\"",
    "99999999999999999999",
    "1e999",
};

static void expand(uint64_t *seed, const char *pattern, uint32_t depth, lr_buffer *out)
{
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            lr_buffer_string(out, PICK(seed, names));
        else if (*pattern == '%')
            expand(seed, random_below(seed, 3) > depth ? PICK(seed, branches) : PICK(seed, leaves),
                   depth + 1, out);
        else
            lr_buffer_put(out, *pattern);
    }
}

const char *random_recipe(uint64_t *seed)
{
    lr_buffer recipe = lr_scratch(cx);
    if (random_below(seed, 3) == 0)
        lr_buffer_string(&recipe, "#pragma strict;\n");
    for (uint32_t left = 1 + random_below(seed, 6); left > 0; left--) {
        expand(seed, PICK(seed, lines), 0, &recipe);
        lr_buffer_put(&recipe, '\n');
    }
    return lr_arena_copy(&cx->arena, lr_buffer_view(&recipe));
}

const char *random_name(uint64_t *seed)
{
    return PICK(seed, names);
}

const char *random_json(uint64_t *seed)
{
    return PICK(seed, values);
}
