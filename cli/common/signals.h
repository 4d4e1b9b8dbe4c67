/* What signals do to a command, and to a run. */
#pragma once

#include "runtime/engine/scheduler.h"

/* For every command: from now on, a signal that ends the process first removes its drafts. */
void lr_prepare_signals(void);

/* Removes the drafts and raises the signal again, so that a shell sees why the process ended. */
_Noreturn void lr_die_of(int number);

/* A run calls these in order. From the first on, a signal asks it to stop, and sets the flag that
 * this gives. Once the scheduler is done, there is nothing left for a signal to wait for. */
const atomic_bool *lr_catch_signals(bool reads_queue);
void lr_pass_signals_to(lr_scheduler *scheduler);
void lr_stop_catching_signals(void);

/* The flag that lr_catch_signals gives. It stays set from one flow to the next. */
const atomic_bool *lr_stop_flag(void);

/* If a signal has come, what is left to print gets only a moment before the process ends. */
void lr_bound_last_messages(void);

/* Dies of the signal that interrupted the run, unless there was none or it only drained a queue. */
void lr_die_if_interrupted(void);

/* Whether standard error takes more within that time. */
bool lr_can_print(int wait_ms);
