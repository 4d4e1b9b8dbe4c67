#include "tools/manual/generate.h"

#include <string.h>

typedef void option_printer(FILE *out, const lr_command *command, const lr_option *option);

static void print_options(FILE *out, const lr_command *command, option_printer *print)
{
    for (const lr_option *const *table = command->options; table && *table; table++)
        for (const lr_option *option = *table; option->flag; option++)
            print(out, command, option);
}

/* The words in lower case among an option's values, each after a space. */
static void print_choices(FILE *out, const lr_option *option)
{
    for (const char *choice = option->value; *choice; choice += *choice == '|') {
        const size_t length = strcspn(choice, "|");
        if (*choice < 'A' || *choice > 'Z')
            fprintf(out, " %.*s", (int)length, choice);
        choice += length;
    }
}

static bool has_choices(const lr_option *option)
{
    return option->value && strchr(option->value, '|');
}

/* ---- bash ---- */

static void print_bash_values(FILE *out, const lr_command *command, const lr_option *option)
{
    if (!has_choices(option))
        return;
    fprintf(out, "    '%s %s'", command->name, option->flag);
    if (option->letter)
        fprintf(out, " | '%s -%c'", command->name, option->letter);
    fputs(") words='", out);
    print_choices(out, option);
    fputs("' ;;\n", out);
}

static void print_bash_flag(FILE *out, const lr_command *command, const lr_option *option)
{
    (void)command;
    fprintf(out, " %s", option->flag);
}

void lr_print_bash_completion(const lr_command *const *commands, FILE *out)
{
    fputs("_lariat() {\n"
          "    local command=${COMP_WORDS[1]} word=$2 previous=$3 words=\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    case \"$command $previous\" in\n",
          out);
    for (const lr_command *const *command = commands; *command; command++)
        print_options(out, *command, print_bash_values);
    fputs("    esac\n"
          "    case \"$command $word\" in\n",
          out);
    for (const lr_command *const *command = commands; *command; command++) {
        fprintf(out, "    '%s -'*) words='--help", (*command)->name);
        print_options(out, *command, print_bash_flag);
        fputs("' ;;\n", out);
    }
    fputs("    esac\n"
          "    ((COMP_CWORD == 1)) && words='--help --version",
          out);
    for (const lr_command *const *command = commands; *command; command++)
        fprintf(out, " %s", (*command)->name);
    fputs("'\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
          "}\n"
          "complete -o default -F _lariat lariat\n",
          out);
}

/* ---- zsh ---- */

/* The first line of a text, for use between single quotes in a specification. */
static void print_zsh_text(FILE *out, const char *text)
{
    for (; *text && *text != '\n'; text++) {
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

/* Follows the option's name. */
static void print_zsh_meaning(FILE *out, const lr_option *option)
{
    fputc('[', out);
    print_zsh_text(out, option->doc);
    fputc(']', out);
    if (has_choices(option)) {
        fputs(":value:(", out);
        print_choices(out, option);
        fputc(')', out);
    } else if (option->value) {
        fputc(':', out);
        print_zsh_text(out, option->value);
        fputs(":_files", out);
    }
    fputs("' \\\n", out);
}

static void print_zsh_option(FILE *out, const lr_command *command, const lr_option *option)
{
    (void)command;
    fprintf(out, "    '*%s%s", option->flag, option->value ? "=" : "");
    print_zsh_meaning(out, option);
    if (option->letter) {
        fprintf(out, "    '*-%c%s", option->letter, option->value ? "+" : "");
        print_zsh_meaning(out, option);
    }
}

void lr_print_zsh_completion(const lr_command *const *commands, FILE *out)
{
    fputs("#compdef lariat\n"
          "local -a subcommands=(\n",
          out);
    for (const lr_command *const *command = commands; *command; command++) {
        fprintf(out, "    '%s:", (*command)->name);
        print_zsh_text(out, (*command)->doc);
        fputs("'\n", out);
    }
    fputs(")\n"
          "if ((CURRENT == 2)); then\n"
          "    _describe command subcommands\n"
          "    return\n"
          "fi\n"
          "shift words\n"
          "((CURRENT--))\n"
          "case $words[1] in\n",
          out);
    for (const lr_command *const *command = commands; *command; command++) {
        fprintf(out, "%s) _arguments -S \\\n", (*command)->name);
        print_options(out, *command, print_zsh_option);
        fputs("    '--help[List the options]' '*:operand:_files' ;;\n", out);
    }
    fputs("esac\n", out);
}
