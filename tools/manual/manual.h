/* Entries of the manual, made from the declarations, for a terminal or as Markdown. */
#pragma once

#include "compiler/codes.h"
#include "runtime/vm/registry.h"
#include "tools/manual/command.h"

typedef struct lr_page {
    lr_buffer text;
    bool is_markdown;
} lr_page;

/* Starts a block of the page, after a blank line unless it is the first. */
lr_buffer *lr_page_block(lr_page *page);

void lr_describe_directive(lr_page *page, const lr_directive *directive);
void lr_describe_function(lr_page *page, const lr_function *function);
void lr_describe_code(lr_page *page, const lr_code_info *code);

/* Writes docs/reference: an index, and a page for the commands, the codes and each family. */
lr_exit lr_write_reference(const lr_command *const *commands,
                           lr_exit (*save)(const char *path, lr_buffer *page),
                           const lr_registry *registry, const char *folder);
