#include "server/workbench/draft.h"

#include "runtime/text/base64.h"
#include "tools/lint/lint.h"

/* The members that say how to read the sample, as they were sent. */
typedef struct reading_fields {
    const char *from;
    const char *delimiter;
    json_int_t skip_lines;
} reading_fields;

static lr_status read_reading(const reading_fields *given, lr_read_options *out, lr_fault *fault)
{
    out->format = given->from ? lr_input_format_named(lr_text_of(given->from)) : LR_FROM_DEFAULT;
    if (given->from && out->format == LR_FROM_DEFAULT)
        return lr_fail(fault, LR_USAGE, "`from` is one of %s, not `%.*s`", LR_INPUT_FORMAT_CHOICES,
                       LR_SHOW(lr_text_of(given->from)));
    if (given->skip_lines < 0)
        return lr_fail(fault, LR_USAGE, "`skip_lines` cannot be negative");
    out->skip_lines = (uint64_t)given->skip_lines;
    if (!given->delimiter)
        return LR_OK;
    return lr_delimiter_parse(lr_text_of(given->delimiter), &out->delimiter, fault);
}

static lr_status read_draft(lr_draft *draft, lr_fault *fault)
{
    lr_sample_run *sample_run = &draft->sample_run;
    lr_text *recipe = &draft->recipe.text;
    lr_text base64 = { 0 };
    reading_fields given = { 0 };
    json_int_t last_line = LR_EVERY_LINE;
    json_error_t error;
    if (json_unpack_ex(
            draft->body, &error, JSON_STRICT, "{ss% s?s% s?s% s?s s?s s?s s?s s?I s?s s?I}",
            "recipe", &recipe->data, &recipe->length, "sample", &sample_run->sample.data,
            &sample_run->sample.length, "sample_base64", &base64.data, &base64.length, "name",
            &sample_run->name, "from", &given.from, "encoding", &sample_run->read_options.encoding,
            "delimiter", &given.delimiter, "skip_lines", &given.skip_lines, "to", &draft->to,
            "last_line", &last_line) != 0)
        return lr_fail(fault, LR_USAGE, "the body is not a draft: %s", error.text);
    if (last_line < 0 || last_line > LR_EVERY_LINE)
        return lr_fail(fault, LR_USAGE, "`last_line` is a line's number, or 0 for the input");
    sample_run->last_line = (uint32_t)last_line;
    sample_run->read_options.is_start_known = json_object_get(draft->body, "skip_lines") != NULL;
    if (base64.data && json_object_get(draft->body, "sample"))
        return lr_fail(fault, LR_USAGE, "give `sample` or `sample_base64`, not both");
    if (base64.data) {
        lr_base64_decode(base64, &draft->decoded);
        LR_TRY(lr_buffer_status(&draft->decoded));
        sample_run->sample = lr_buffer_view(&draft->decoded);
    }
    return read_reading(&given, &sample_run->read_options, fault);
}

void lr_draft_handle(lr_request *request, void (*use)(lr_draft *draft))
{
    lr_draft draft = {
        .request = request,
        .body = lr_request_object(request),
        .recipe.name = "recipe",
        .sample_run = { LR_TEXT(""), "sample", .limits = &lr_request_loader(request)->limits },
        .to = "jsonl",
    };
    if (!draft.body)
        return;
    lr_fault fault;
    const lr_status status = read_draft(&draft, &fault);
    if (status == LR_OK)
        use(&draft);
    else
        lr_reply_failure(request, status, &fault);
    lr_buffer_release(&draft.decoded);
    json_decref(draft.body);
}

lr_status lr_draft_compile(const lr_draft *draft, const lr_source_file *source, lr_purpose purpose,
                           lr_diagnostics *diagnostics, lr_program **out)
{
    const lr_environment environment = { .limits = draft->sample_run.limits,
                                         .only_checking = purpose == LR_TO_KEEP };
    lr_compile_options options = lr_request_loader(draft->request)->options;
    options.environment = &environment;
    /* Each line stays a step of its own, so that a trial can stop after any. */
    options.unoptimised |= purpose == LR_TO_RUN;
    return lr_compile(source, &options, diagnostics, out);
}

lr_status lr_draft_lint(const lr_draft *draft, lr_diagnostics *findings)
{
    const lr_environment environment = { .limits = draft->sample_run.limits,
                                         .only_checking = true };
    lr_compile_options options = lr_request_loader(draft->request)->options;
    options.environment = &environment;
    return lr_lint(&draft->recipe, &options, &(lr_lint_context){ 0 }, findings);
}
