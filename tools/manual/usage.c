/* What `--help` prints. */
#include "tools/manual/generate.h"

#include <string.h>

enum { DOC_COLUMN = 34 };

void lr_print_overview(const lr_command *const *commands, FILE *out)
{
    fputs("Usage: lariat COMMAND [OPTION...] [OPERAND...]\n\n"
          "Compiles and runs Wrangler recipes.\n\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-9s %.*s\n", commands[i]->name, (int)strcspn(commands[i]->doc, "\n"),
                commands[i]->doc);
    fputs("\n`lariat COMMAND --help` lists a command's options.\n", out);
}

void lr_print_command_help(const lr_command *command, FILE *out)
{
    fprintf(out, "Usage: lariat %s [OPTION...] %s\n\n%s\n", command->name, command->operands,
            command->doc);
    for (const lr_option *const *table = command->options; table && *table; table++) {
        fputc('\n', out);
        for (const lr_option *option = *table; option->flag; option++) {
            int used =
                option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
            used += fprintf(out, "%s%s%s", option->flag, option->value ? " " : "",
                            option->value ? option->value : "");
            if (used >= DOC_COLUMN) {
                fputc('\n', out);
                used = 0;
            }
            fprintf(out, "%*s%s\n", DOC_COLUMN - used, "", option->doc);
        }
    }
}
