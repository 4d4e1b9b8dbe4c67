#include "tools/manual/generate.h"
#include "tools/manual/manual.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct reference {
    const char *folder;
    lr_page index;
    lr_exit status;
    lr_exit (*save)(const char *path, lr_buffer *page);
} reference;

static lr_page begin_page(const char *title)
{
    lr_page page = { .is_markdown = true };
    lr_buffer_printf(&page.text, "<!-- Written by `make reference`. -->\n# %s\n", title);
    return page;
}

/* The words of the title, joined by hyphens. */
static void put_file_name(lr_buffer *out, const char *title)
{
    for (const char *c = title; *c; c++) {
        if (isalnum((uint8_t)*c))
            lr_buffer_put(out, (char)tolower((uint8_t)*c));
        else if (isalnum((uint8_t)c[1]))
            lr_buffer_put(out, '-');
    }
    lr_buffer_string(out, ".md");
}

static void save_page(reference *r, const char *title, lr_page *page)
{
    lr_buffer path = { 0 };
    lr_buffer_printf(&path, "%s/", r->folder);
    if (title)
        put_file_name(&path, title);
    else
        lr_buffer_string(&path, "README.md");
    lr_buffer_put(&path, '\0');
    page->text.failed |= path.failed;
    if (r->status == LR_EXIT_DONE)
        r->status = r->save(path.data, &page->text);
    else
        lr_buffer_release(&page->text);
    lr_buffer_release(&path);
}

static void begin_index_row(reference *r, const char *title)
{
    lr_buffer_printf(&r->index.text, "| [%s](", title);
    put_file_name(&r->index.text, title);
    lr_buffer_string(&r->index.text, ") |");
}

static void put_command(lr_page *page, const lr_command *command)
{
    char *help = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&help, &length);
    if (stream)
        lr_print_command_help(command, stream);
    if (stream && fclose(stream) == 0 && help)
        lr_buffer_printf(lr_page_block(page), "## %s\n\n```text\n%s```\n", command->name, help);
    else
        page->text.failed = true;
    free(help);
}

static void write_commands(reference *r, const lr_command *const *commands)
{
    static const char title[] = "Commands";
    lr_page page = begin_page(title);
    begin_index_row(r, title);
    for (const lr_command *const *command = commands; *command; command++) {
        put_command(&page, *command);
        lr_buffer_printf(&r->index.text, " `%s`", (*command)->name);
    }
    lr_buffer_string(&r->index.text, " |\n");
    save_page(r, title, &page);
}

static void write_codes(reference *r)
{
    static const char title[] = "Errors and warnings";
    lr_page page = begin_page(title);
    for (size_t i = 0; i < LR_CODE_COUNT; i++)
        lr_describe_code(&page, &lr_codes[i]);
    begin_index_row(r, title);
    lr_buffer_string(&r->index.text, " Each code, with a wrong and a right example |\n");
    save_page(r, title, &page);
}

static void write_family(reference *r, const lr_family *family)
{
    const lr_registry alone = { (const lr_family[]){ *family, { NULL } } };
    lr_page page = begin_page(family->title);
    begin_index_row(r, family->title);
    lr_registry_cursor cursor = { 0 };
    for (const lr_directive *directive;
         (directive = lr_registry_next_directive(&alone, &cursor));) {
        lr_describe_directive(&page, directive);
        lr_buffer_printf(&r->index.text, " `%s`", directive->name);
    }
    cursor = (lr_registry_cursor){ 0 };
    size_t count = 0;
    for (const lr_function *function; (function = lr_registry_next_function(&alone, &cursor));
         count++)
        lr_describe_function(&page, function);
    if (count > 0)
        lr_buffer_printf(&r->index.text, " %zu functions and methods", count);
    lr_buffer_string(&r->index.text, " |\n");
    save_page(r, family->title, &page);
}

lr_exit lr_write_reference(const lr_command *const *commands,
                           lr_exit (*save)(const char *path, lr_buffer *page),
                           const lr_registry *registry, const char *folder)
{
    reference r = { folder, begin_page("Reference"), .save = save };
    lr_buffer_string(lr_page_block(&r.index),
                     "`lariat help NAME` shows any entry of these pages.\n\n"
                     "| Page | Holds |\n|---|---|\n");
    write_commands(&r, commands);
    write_codes(&r);
    for (const lr_family *family = registry->families; family->title; family++)
        write_family(&r, family);
    save_page(&r, NULL, &r.index);
    return r.status;
}
