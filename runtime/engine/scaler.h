/* Chooses a number of workers from how busy they are: quick to add them and slow to let them go. */
#pragma once

#include <stdint.h>

typedef struct lr_load_window {
    double since;
    double busy_before;
} lr_load_window;

typedef struct lr_scaler {
    uint32_t workers;
    double busy_seconds; /* the caller adds the time that workers spend on batches */
    lr_load_window recent;
    lr_load_window lasting;
} lr_scaler;

lr_scaler lr_scaler_at(double now);

/* Gives the number that the load calls for, which the caller may cap in `workers`. */
uint32_t lr_scaler_review(lr_scaler *scaler, double now);
