#include "cli/command.h"

#include <errno.h>
#include <string.h>

#define COMMANDS(X)                                                                                \
    X(run) X(compile) X(explain) X(help) X(lint) X(fmt) X(test) X(schema) X(copy) X(serve)

#define AS_DECLARATION(name) extern const lr_command lr_##name##_command;
COMMANDS(AS_DECLARATION)

#define AS_POINTER(name) &lr_##name##_command,
static const lr_command *const commands[] = { COMMANDS(AS_POINTER) NULL };

static lr_exit dispatch(const char *name, size_t count, char *const *words)
{
    for (size_t i = 0; commands[i]; i++)
        if (strcmp(name, commands[i]->name) == 0)
            return lr_command_execute(commands, commands[i], count, words);
    if (strcmp(name, "--version") == 0) {
        puts(PACKAGE_STRING);
        return LR_EXIT_DONE;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        lr_print_overview(commands, stdout);
        return LR_EXIT_DONE;
    }
    fprintf(stderr, "lariat: unknown command `%s`\n\n", name);
    lr_print_overview(commands, stderr);
    return LR_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        lr_print_overview(commands, stderr);
        return LR_EXIT_USAGE;
    }
    const lr_exit status = dispatch(argv[1], (size_t)argc - 2, argv + 2);
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
        fprintf(stderr, "lariat: cannot write to standard output: %s\n", strerror(errno));
        return LR_EXIT_IO;
    }
    return (int)status;
}
