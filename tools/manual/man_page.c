#include "runtime/base/status.h"
#include "tools/manual/generate.h"

static const char *const exit_meanings[] = {
    [LR_EXIT_DONE] = "Done.",
    [LR_EXIT_BAD_PROGRAM] = "The recipe or program is bad, lint found an error, or a test failed.",
    [LR_EXIT_USAGE] = "The command line is bad.",
    [LR_EXIT_REJECTED] = "Records were rejected, with no --errors or with --on-error stop.",
    [LR_EXIT_IO] = "Input or output failed.",
};

/* As text, so that roff takes none of it for a request or turns a hyphen into a dash. */
static void print_text(FILE *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&.", out);
        else if (*at == '\\')
            fputs("\\e", out);
        else if (*at == '-')
            fputs("\\-", out);
        else if (*at == '\'')
            fputs("\\(aq", out);
        else if (*at == '`')
            fputs("\\(ga", out);
        else
            fputc(*at, out);
    }
}

static void print_option(FILE *out, const lr_option *option)
{
    fputs(".TP\n\\fB", out);
    if (option->letter)
        fprintf(out, "\\-%c, ", option->letter);
    print_text(out, option->flag);
    fputs(option->value ? " \\fI" : "", out);
    print_text(out, option->value ? option->value : "");
    fputs("\\fR\n", out);
    print_text(out, option->doc);
    fputc('\n', out);
}

static void print_command(FILE *out, const lr_command *command)
{
    fprintf(out, ".SS \"lariat %s [OPTION...] %s\"\n", command->name, command->operands);
    print_text(out, command->doc);
    fputc('\n', out);
    for (const lr_option *const *table = command->options; table && *table; table++)
        for (const lr_option *option = *table; option->flag; option++)
            print_option(out, option);
}

void lr_print_man_page(const lr_command *const *commands, FILE *out)
{
    fputs(".TH LARIAT 1 \"\" \"" PACKAGE_STRING "\"\n"
          ".ad l\n"
          ".nh\n"
          ".SH NAME\n"
          "lariat \\- compile and run Wrangler recipes\n"
          ".SH SYNOPSIS\n"
          ".B lariat\n"
          "COMMAND [OPTION...] [OPERAND...]\n"
          ".SH COMMANDS\n",
          out);
    for (const lr_command *const *command = commands; *command; command++)
        print_command(out, *command);
    fputs(".SH \"EXIT STATUS\"\n", out);
    for (size_t status = 0; status < LR_COUNT(exit_meanings); status++) {
        fprintf(out, ".TP\n%zu\n", status);
        print_text(out, exit_meanings[status]);
        fputc('\n', out);
    }
    fputs(".SH \"SEE ALSO\"\n"
          ".B lariat help\n"
          "lists the directives. The manual and the examples are in share/doc/lariat, under the\n"
          "prefix that lariat is installed in.\n",
          out);
}
