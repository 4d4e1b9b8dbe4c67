#include "runtime/engine/scaler.h"

static const double recent_seconds = 0.005;
static const double lasting_seconds = 2;

/* Shares of the workers' time. The rest goes to reading, writing and waiting. */
static const double busy_enough_to_grow = 0.5;
static const double idle_enough_to_shrink = 0.35;

lr_scaler lr_scaler_at(double now)
{
    return (lr_scaler){ .workers = 1, .recent.since = now, .lasting.since = now };
}

/* How many workers were busy on average. It starts the window afresh. */
static double close_window(const lr_scaler *scaler, lr_load_window *window, double now)
{
    const double load = (scaler->busy_seconds - window->busy_before) / (now - window->since);
    *window = (lr_load_window){ now, scaler->busy_seconds };
    return load;
}

uint32_t lr_scaler_review(lr_scaler *scaler, double now)
{
    if (now - scaler->recent.since < recent_seconds)
        return scaler->workers;
    if (close_window(scaler, &scaler->recent, now) > busy_enough_to_grow * scaler->workers) {
        (void)close_window(scaler, &scaler->lasting, now);
        scaler->workers *= 2;
    } else if (now - scaler->lasting.since >= lasting_seconds) {
        const double enough = close_window(scaler, &scaler->lasting, now) / idle_enough_to_shrink;
        if (enough + 1 < scaler->workers)
            scaler->workers = (uint32_t)enough + 1;
    }
    return scaler->workers;
}
