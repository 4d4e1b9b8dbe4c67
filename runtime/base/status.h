/* What a call asks its caller to do next. The reason, if any, is in a fault. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#define LR_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define LR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LR_ALWAYS_INLINE __attribute__((always_inline)) inline
#define LR_NEVER_INLINE __attribute__((noinline)) /* keeps a rare path from slowing its caller */
#define LR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum lr_status {
    LR_OK,
    LR_DROP,      /* the row does not go on, and nothing is wrong */
    LR_REJECT,    /* the record is bad; the run goes on */
    LR_INVALID,   /* the recipe or program is bad */
    LR_USAGE,     /* an option or address is bad */
    LR_IO,        /* input or output failed for good */
    LR_END,       /* there are no more items to read */
    LR_NOMEM,     /* carries no fault, so reporting it cannot fail */
    LR_AGAIN,     /* the same call may succeed later */
    LR_CANCELLED, /* someone asked for the work to stop */
    LR_CLOSED,    /* nobody reads the output any more */
    LR_NOT_FOUND, /* nothing has the name that was asked for */
    LR_FORBIDDEN, /* the server's operator does not allow it */
    LR_MISMATCH,  /* the data lacks the expected form; the caller says why, or tries another way */
    LR_TOO_LARGE, /* a bound that the caller set was passed; the caller says which */
    LR_RETURN,    /* a block of bytecode has run to its end */
    LR_HOLD,      /* an operator keeps the row for later */
} lr_status;

#define LR_TRY(call)                                                                               \
    do {                                                                                           \
        const lr_status tried_ = (call);                                                           \
        if (LR_UNLIKELY(tried_ != LR_OK))                                                          \
            return tried_;                                                                         \
    } while (0)

/* The `code` of an error record. Wrangler uses the first two. */
typedef enum lr_fault_code {
    LR_FAULT_FAILED = 0,
    LR_FAULT_SENT_TO_ERROR = 1,
    LR_FAULT_UNREADABLE = 2,
    LR_FAULT_LIMIT = 3,
    LR_FAULT_OUTPUT_REFUSED = 4,
} lr_fault_code;

enum { LR_FAULT_SIZE = 1024 };

typedef struct lr_fault {
    lr_fault_code code;
    uint32_t line;               /* of the recipe; 0 if no directive is to blame */
    const char *directive;       /* static; NULL if none */
    char message[LR_FAULT_SIZE]; /* always valid UTF-8 */

} lr_fault;

/* Starts the fault afresh. The arguments may point into its old message. */
void lr_fault_set(lr_fault *fault, lr_fault_code code, const char *format, ...) LR_PRINTF(3, 4);
void lr_fault_vset(lr_fault *fault, lr_fault_code code, const char *format, va_list arguments)
    LR_PRINTF(3, 0);

/* Sets the fault and gives `status`. A macro, so that analysers see which status comes back. */
#define lr_fail(fault, status, ...) (lr_fault_set((fault), LR_FAULT_FAILED, __VA_ARGS__), (status))

static inline const char *lr_failure_message(lr_status status, const lr_fault *fault)
{
    return status == LR_NOMEM ? "out of memory" : fault->message;
}
