/* The kernels, written once on the operations that sets.h lists. Each instruction set includes it.
 */
#include "runtime/base/status.h"

/* The block at an offset, which may be the short last one. */
STEP block load_at(lr_text text, size_t at)
{
    return LR_LIKELY(text.length - at >= BLOCK_BYTES) ? load(text.data + at)
                                                      : load_part(text.data + at, text.length - at);
}

/* The part of that block which lies within the text. */
STEP uint64_t within(lr_text text, size_t at)
{
    return text.length - at >= BLOCK_BYTES ? UINT64_MAX : ((uint64_t)1 << (text.length - at)) - 1;
}

#include "runtime/simd/text_kernels.h"

#include "runtime/simd/csv_kernels.h"

#include "runtime/simd/json_string_kernels.h"

#include "runtime/simd/json_marks_kernel.h"

#include "runtime/simd/json_grammar_kernel.h"

#include "runtime/simd/json_members_kernel.h"

#define ALL_KERNELS                                                                                \
    .is_utf8 = is_utf8, .find_all = find_all, .span = span, .find_csv_marks = find_csv_marks, .find_csv_fields = find_csv_fields, .copy_csv_field = copy_csv_field,                    \
    .index_json = index_json, .take_guessed_members = take_guessed_members,                        \
    .unescape_json = unescape_json, .copy_plain_json = copy_plain_json
