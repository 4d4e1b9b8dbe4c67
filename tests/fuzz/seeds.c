#include "tests/fuzz/seeds.h"

#include "runtime/json/print.h"
#include "stdlib/registry.h"

#include <stdio.h>
#include <stdlib.h>

static void seed_from_directives(lr_context *cx, const fuzz_target *target, fuzz_consumer *consume)
{
    lr_registry_cursor cursor = { 0 };
    for (const lr_directive *entry; (entry = lr_registry_next_directive(&lr_stdlib, &cursor));) {
        for (size_t i = 0; i < LR_MAX_EXAMPLES && entry->examples[i].recipe; i++) {
            const lr_example *example = &entry->examples[i];
            const lr_text records = lr_text_of(example->in ? example->in : "");
            target->seed(cx, (fuzz_example){ lr_text_of(example->recipe), records }, consume);
            lr_context_next_record(cx);
        }
    }
}

static void seed_from_functions(lr_context *cx, const fuzz_target *target, fuzz_consumer *consume)
{
    lr_registry_cursor cursor = { 0 };
    for (const lr_function *entry; (entry = lr_registry_next_function(&lr_stdlib, &cursor));) {
        const char *recipe =
            lr_arena_printf(&cx->arena, "set-column :out exp:{%s}", entry->example);
        target->seed(cx, (fuzz_example){ lr_text_of(recipe), LR_TEXT("") }, consume);
        lr_context_next_record(cx);
    }
}

void fuzz_seed_from_registry(const fuzz_target *target, fuzz_consumer *consume)
{
    lr_context *cx = lr_context_new(NULL);
    require(cx, "out of memory");
    seed_from_directives(cx, target, consume);
    seed_from_functions(cx, target, consume);
    lr_context_free(cx);
}

static fuzz_example example_of_case(lr_context *cx, lr_text line)
{
    const lr_json *recorded = NULL;
    require_ok(cx, lr_json_parse(cx, line, LR_JSON_STRICT, &recorded));
    const lr_json *recipe = lr_json_get(recorded, LR_TEXT("recipe"));
    const lr_json *input = lr_json_get(recorded, LR_TEXT("input"));
    require(recipe, "a case has no recipe");
    lr_buffer records = lr_scratch(cx);
    for (uint32_t i = 0; input && i < input->length; i++) {
        lr_json_write(cx, &input->items[i], LR_JSON_PLAIN, &records);
        lr_buffer_put(&records, '\n');
    }
    return (fuzz_example){ lr_json_chars(recipe), lr_buffer_view(&records) };
}

void fuzz_seed_from_cases(const fuzz_target *target, const char *path, fuzz_consumer *consume)
{
    lr_context *cx = lr_context_new(NULL);
    FILE *file = fopen(path, "re");
    require(cx && file, "cannot read %s", path);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
        target->seed(cx, example_of_case(cx, (lr_text){ line, (size_t)length }), consume);
        lr_context_next_record(cx);
    }
    free(line);
    (void)fclose(file);
    lr_context_free(cx);
}
