#include "runtime/base/slice.h"

bool lr_find_choice(const char *choices, const char *word, uint32_t *out)
{
    for (uint32_t position = 0; *choices; position++) {
        const lr_text choice = { choices, strcspn(choices, "|") };
        if (lr_text_is(choice, word)) {
            *out = position;
            return true;
        }
        choices += choice.length + (choices[choice.length] == '|');
    }
    return false;
}
