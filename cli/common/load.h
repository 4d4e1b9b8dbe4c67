/* What every command that takes a PROGRAM shares: its options, and getting from a path to a linked
 * program. Each function that gives an exit status has already said what went wrong. */
#pragma once

#include "cli/command.h"
#include "compiler/load.h"

/* -D, -O0, --resource and --allow-host; then a flag for each limit. A command lists both. */
extern const lr_option lr_program_options[];
extern const lr_option lr_limit_options[];

/* --stage, for a command that takes pipelines. */
extern const lr_option lr_stage_options[];

/* The loader needs releasing whatever this gives. */
lr_exit lr_loader_init(lr_loader *loader, const lr_command_line *line);
void lr_loader_release(lr_loader *loader);

/* Reads a recipe or a program file; `-` is standard input. The text lasts as long as the loader. */
lr_exit lr_load_source(lr_loader *loader, const char *path, lr_source_file *out);

/* Reads and checks the JSON of a schema. It is empty for a NULL path. */
lr_exit lr_load_schema(lr_loader *loader, const char *path, lr_text *out);

/* Gives a PROGRAM to lr_load, with the loader's options for compiling. The second reads it first.
 */
lr_exit lr_load_file(const lr_loader *loader, const lr_source_file *source, lr_load_options options,
                     lr_loaded *out);
lr_exit lr_load_path(lr_loader *loader, const char *path, lr_load_options options, lr_loaded *out);

/* To standard error, in colour on a terminal. */
void lr_print_diagnostics(const lr_source_file *source, const lr_diagnostics *diagnostics);
