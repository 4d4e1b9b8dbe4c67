/* Runs a recipe on standard input: rows go to standard output, and rejections to standard error.
 *
 *     cc embed.c -o embed $(pkg-config --cflags --libs lariat)
 *     printf 'ada,36\ngrace,old\n' | ./embed
 */
#include <inttypes.h>
#include <lariat.h>
#include <stdio.h>
#include <stdlib.h>

static const char recipe[] = "parse-as-csv :body ',' false\n"
                             "drop :body\n"
                             "set-headers :name,:age\n"
                             "titlecase :name\n"
                             "set-type :age ${age_type}\n";

static bool print_rows(void *user, const lariat_rows *rows)
{
    return fwrite(rows->bytes, 1, rows->size, user) == rows->size;
}

static bool print_rejection(void *user, const lariat_rejection *rejection)
{
    (void)user;
    return fprintf(stderr, "record %" PRIu64 ": %s\n", rejection->record, rejection->message) > 0;
}

static lariat_status run(const lariat_program *program)
{
    lariat_runner *runner = NULL;
    lariat_status status = lariat_runner_new(program, print_rows, print_rejection, stdout, &runner);
    if (status != LARIAT_OK)
        return status;

    char piece[BUFSIZ];
    while (status == LARIAT_OK && !feof(stdin) && !ferror(stdin))
        status = lariat_runner_push_bytes(runner, piece, fread(piece, 1, sizeof piece, stdin));
    status = lariat_runner_end(runner);
    if (status != LARIAT_OK)
        fprintf(stderr, "%s\n", lariat_runner_message(runner));
    lariat_runner_free(runner);
    return status;
}

int main(void)
{
    lariat_program *program = lariat_program_new();
    if (!program)
        return EXIT_FAILURE;
    lariat_status status = lariat_program_set(program, "define", "age_type=int");
    if (status == LARIAT_OK)
        status = lariat_program_load(program, "people.recipe", recipe, sizeof recipe - 1);
    fputs(lariat_program_message(program), stderr);
    if (status == LARIAT_OK)
        status = run(program);
    lariat_program_free(program);
    return status == LARIAT_OK && !ferror(stdin) ? EXIT_SUCCESS : EXIT_FAILURE;
}
