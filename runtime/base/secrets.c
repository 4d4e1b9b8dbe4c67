#include "runtime/base/secrets.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MASK_LENGTH = 3,
    MIN_CUT_LENGTH = 8, /* a shorter start of a secret may well be there by chance */
};

typedef struct secret {
    lr_text text;
    struct secret *next;
} secret;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static secret *secrets;
static atomic_size_t secret_count; /* lets a process that has none do without the lock */

static void forget(void *object)
{
    pthread_mutex_lock(&lock);
    secret **link = &secrets;
    while (*link != object)
        link = &(*link)->next;
    *link = (*link)->next;
    secret_count--;
    pthread_mutex_unlock(&lock);
}

lr_status lr_keep_secret(lr_arena *arena, lr_text text)
{
    text = lr_text_trim(text);
    if (text.length == 0)
        return LR_OK;
    secret *added = LR_NEW(arena, secret);
    const char *copy = lr_arena_copy(arena, text);
    if (!added || !copy)
        return LR_NOMEM;
    pthread_mutex_lock(&lock);
    *added = (secret){ { copy, text.length }, secrets };
    secrets = added;
    secret_count++;
    pthread_mutex_unlock(&lock);
    return lr_arena_defer(arena, forget, added);
}

static bool is_word_character(char c)
{
    return lr_is_letter(c) || lr_is_digit(c);
}

/* A short secret counts only where it stands by itself, since hiding it inside other words would
 * both spoil the message and give the secret away. */
static size_t secret_length_at(lr_text rest, bool follows_word)
{
    size_t longest = 0;
    for (const secret *s = secrets; s; s = s->next) {
        size_t same = 0;
        while (same < rest.length && same < s->text.length && rest.data[same] == s->text.data[same])
            same++;
        const bool stands_alone = same == s->text.length && !follows_word &&
                                  (same == rest.length || !is_word_character(rest.data[same]));
        if (same > longest && (same >= MIN_CUT_LENGTH || stands_alone))
            longest = same;
    }
    return longest;
}

size_t lr_hide_secrets(char *message, size_t length)
{
    if (secret_count == 0)
        return length;
    size_t written = 0;
    pthread_mutex_lock(&lock);
    for (size_t at = 0; at < length;) {
        const size_t hidden =
            secret_length_at((lr_text){ message + at, length - at },
                             written > 0 && is_word_character(message[written - 1]));
        if (hidden == 0)
            message[written++] = message[at++];
        for (size_t i = 0; i < hidden && i < MASK_LENGTH; i++)
            message[written++] = '*';
        at += hidden;
    }
    pthread_mutex_unlock(&lock);
    return written;
}
