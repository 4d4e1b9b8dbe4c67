#include "tools/manual/manual.h"

#include "compiler/signature.h"

enum { PAGE_WIDTH = 100 };

lr_buffer *lr_page_block(lr_page *page)
{
    if (page->text.length > 0)
        lr_buffer_put(&page->text, '\n');
    return &page->text;
}

static void put_paragraph(lr_page *page, const char *words)
{
    lr_buffer *out = lr_page_block(page);
    size_t column = 0;
    while (*words) {
        const lr_text word = { words, strcspn(words, " ") };
        const bool wraps = !page->is_markdown && column + word.length >= PAGE_WIDTH;
        if (column > 0)
            lr_buffer_put(out, wraps ? '\n' : ' ');
        column = (wraps ? 0 : column) + word.length + 1;
        lr_buffer_text(out, word);
        words += word.length + (words[word.length] == ' ');
    }
    lr_buffer_put(out, '\n');
}

/* Indented, which is code in Markdown too. The label goes before the first line. */
static void put_lines(lr_page *page, const char *label, const char *lines)
{
    enum { LABEL_WIDTH = 8 };
    do {
        const size_t length = strcspn(lines, "\n");
        lr_buffer_printf(&page->text, "    %-*s%.*s\n", LABEL_WIDTH, label, (int)length, lines);
        lines += length + (lines[length] == '\n');
        label = "";
    } while (*lines);
}

static void put_types(lr_buffer *out, lr_types types)
{
    const char *separator = "";
    for (uint32_t type = 0; type < LR_OBJECT; type++) {
        if (types >> type & 1) {
            lr_buffer_printf(out, "%s%s", separator, lr_type_name((lr_type)type));
            separator = ", ";
        }
    }
}

static void put_param(lr_buffer *out, const lr_param *param)
{
    static const struct {
        lr_effect effect;
        const char *words;
    } effects[] = {
        { LR_OF_RESOURCE, "of the resource" },
        { LR_REQUIRES, "must be there" },
        { LR_READS, "read" },
        { LR_WRITES, "replaced" },
        { LR_MAY_ADD, "added if missing" },
        { LR_APPENDS, "appended" },
        { LR_REMOVES, "removed" },
    };
    lr_buffer_printf(out, "- `%s`: %s%s", param->name, lr_argument_kind_name(param->kind),
                     param->optional ? ", optional" : "");
    for (size_t i = 0; i < LR_COUNT(effects); i++)
        if (param->effects & effects[i].effect)
            lr_buffer_printf(out, "; %s", effects[i].words);
    lr_buffer_string(out, param->accepts ? "; takes " : "");
    put_types(out, param->accepts);
    lr_buffer_string(out, param->gives ? "; becomes " : "");
    put_types(out, param->gives);
    lr_buffer_put(out, '\n');
}

static void put_derived(lr_buffer *out, const lr_directive *directive, const lr_derived *derived)
{
    lr_buffer_string(out, "- adds `");
    for (const char *c = derived->name; *c; c++) {
        if (*c == '$' && lr_is_digit(c[1]))
            lr_buffer_string(out, directive->params[*++c - '0'].name);
        else
            lr_buffer_put(out, *c);
    }
    lr_buffer_string(out, derived->gives ? "`: " : "`");
    put_types(out, derived->gives);
    lr_buffer_put(out, '\n');
}

static void put_spellings(lr_page *page, const lr_directive *directive)
{
    const char *indent = page->is_markdown ? "    " : "";
    lr_buffer *out = lr_page_block(page);
    lr_buffer_string(out, indent);
    lr_write_signature(directive, NULL, out);
    for (size_t i = 0; i < LR_MAX_ALIASES && directive->aliases[i].words; i++) {
        lr_buffer_printf(out, "\n%s", indent);
        lr_write_signature(directive, &directive->aliases[i], out);
    }
    lr_buffer_put(out, '\n');
}

static void put_facts(lr_page *page, const lr_directive *directive)
{
    const size_t count = lr_param_count(directive);
    if (count == 0)
        return;
    lr_buffer *out = lr_page_block(page);
    for (size_t i = 0; i < count; i++)
        put_param(out, &directive->params[i]);
    for (const lr_derived *derived = directive->derives; derived && derived->name; derived++)
        put_derived(out, directive, derived);
    if (directive->params[0].bare != LR_BARE_NONE)
        lr_buffer_string(out, "- has a bare form, without colons and quotes\n");
    if (directive->traits & LR_DEPRECATED)
        lr_buffer_string(out, "- deprecated in Wrangler\n");
}

void lr_describe_directive(lr_page *page, const lr_directive *directive)
{
    if (page->is_markdown)
        lr_buffer_printf(lr_page_block(page), "## %s\n", directive->name);
    if (directive->unsupported) {
        lr_buffer_printf(lr_page_block(page), "lariat does not run `%s`: %s.\n", directive->name,
                         directive->unsupported);
        return;
    }
    put_spellings(page, directive);
    put_paragraph(page, directive->doc);
    put_facts(page, directive);
    for (size_t i = 0; i < LR_MAX_EXAMPLES && directive->examples[i].recipe; i++) {
        const lr_example *example = &directive->examples[i];
        if (i == 0)
            put_paragraph(page, "For example:");
        lr_page_block(page);
        put_lines(page, "recipe", example->recipe);
        if (example->in)
            put_lines(page, "in", example->in);
        if (example->out)
            put_lines(page, "out", *example->out ? example->out : "(no rows)");
    }
}

void lr_describe_function(lr_page *page, const lr_function *function)
{
    lr_buffer *out = lr_page_block(page);
    const char *tick = page->is_markdown ? "`" : "";
    lr_buffer_printf(out, "%s%s%s%s(%s)%s\n", page->is_markdown ? "## " : "", tick,
                     function->receivers ? "." : "", function->name,
                     function->params ? function->params : "", tick);
    put_paragraph(page, function->doc);
    if (function->receivers || function->gives) {
        const bool is_universal = (function->receivers | LR_A(NULL) | LR_A(OBJECT)) == LR_ANY;
        lr_page_block(page);
        lr_buffer_string(out, function->receivers ? "A method of: " : "");
        lr_buffer_string(out, is_universal ? "any value" : "");
        put_types(out, is_universal ? 0 : function->receivers);
        lr_buffer_string(out, function->receivers && function->gives ? ". " : "");
        lr_buffer_string(out, function->gives ? "Gives: " : "");
        put_types(out, function->gives);
        lr_buffer_string(out, ".\n");
    }
    lr_page_block(page);
    put_lines(page, "example", function->example);
    if (function->result)
        put_lines(page, "gives", function->result);
}

void lr_describe_code(lr_page *page, const lr_code_info *code)
{
    lr_buffer_printf(lr_page_block(page), "%s%s (%s): %s\n", page->is_markdown ? "## " : "",
                     code->name, lr_severity_name(code->severity), code->title);
    put_paragraph(page, code->explanation);
    if (!code->wrong)
        return;
    lr_page_block(page);
    put_lines(page, "wrong", code->wrong);
    put_lines(page, "right", code->right);
}
