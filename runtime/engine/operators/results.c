#include "runtime/engine/operators/results.h"

lr_status lr_results_add(lr_results *results, lr_batch *batch, lr_text packed,
                         const lr_fault *failure)
{
    if (!results->origin) {
        /* An error record shows the row as a line of JSON, which is how a replay must read it. */
        results->origin = lr_origin_new(results->name, LR_FROM_JSONL);
        if (!results->origin)
            return LR_NOMEM;
        results->origin->has_packed_rows = true;
    }
    if (!batch->origin)
        lr_batch_place(batch, results->origin, results->count + 1);
    const lr_record record = { { lr_arena_copy(&batch->arena, packed), packed.length },
                               .early_result =
                                   failure ? lr_batch_early_result(batch, failure) : NULL };
    if (!record.bytes.data || (failure && !record.early_result))
        return LR_NOMEM;
    results->count++;
    return lr_batch_add(batch, record);
}

void lr_results_release(lr_results *results)
{
    lr_origin_drop(results->origin);
    results->origin = NULL;
}
