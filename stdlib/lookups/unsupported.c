/* Directives that old recipes name, declared so that the refusal can say what to do instead. */
#include "runtime/vm/directive.h"

#define XPATH_ADVICE "Wrangler removed it; use `parse-xml-to-json` and then `json-path`"

const lr_directive lr_unsupported_directives[] = {
    {
        .name = "validate-standard",
        .doc = "Check a JSON object against the HL7 FHIR schema.",
        .unsupported = "the FHIR schema does not come with lariat; use `send-to-error` with the "
                       "conditions that matter to you",
    },
    {
        .name = "data-model-map-column",
        .doc = "Give a column the name and type of a field of a published data model.",
        .unsupported = "it fetches a data model while compiling; use `set-type` and `rename`",
    },
    {
        .name = "parse-as-xml",
        .doc = "Parse XML for the `xpath` directives.",
        .unsupported = "Wrangler removed it; use `parse-xml-to-json`",
    },
    { .name = "xpath", .doc = "Extract one node of parsed XML.", .unsupported = XPATH_ADVICE },
    { .name = "xpath-array", .doc = "Extract nodes of parsed XML.", .unsupported = XPATH_ADVICE },
    {
        .name = "format-unix-timestamp",
        .doc = "Write a count of seconds as a date.",
        .unsupported = "Wrangler removed it; use `parse-timestamp` and then `format-date`",
    },
    { 0 },
};
