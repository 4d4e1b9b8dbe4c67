#include "compiler/suggest.h"

enum { LONGEST_NAME = 64, LETTERS_PER_TYPO = 4, MAX_TYPOS = 3 };

static bool joins_words(char c)
{
    return c == '_' || c == '-' || c == ' ';
}

/* Case, and one way of joining words for another, cost nothing. */
static bool is_alike(char a, char b)
{
    return strncasecmp(&a, &b, 1) == 0 || (joins_words(a) && joins_words(b));
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Counts letters added, removed, changed or swapped with their neighbour. */
static size_t edit_distance(lr_text a, lr_text b)
{
    size_t rows[3][LONGEST_NAME + 1] = { 0 };
    for (size_t j = 0; j <= b.length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            const size_t change = is_alike(a.data[i - 1], b.data[j - 1]) ? 0 : 1;
            row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + change);
            if (i > 1 && j > 1 && is_alike(a.data[i - 1], b.data[j - 2]) &&
                is_alike(a.data[i - 2], b.data[j - 1]))
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void lr_suggestion_offer(lr_suggestion *suggestion, lr_text candidate)
{
    const lr_text written = suggestion->written;
    if (written.length > LONGEST_NAME || candidate.length > LONGEST_NAME)
        return;
    const size_t longer = written.length > candidate.length ? written.length : candidate.length;
    const size_t distance = edit_distance(written, candidate);
    if (distance > least(longer / LETTERS_PER_TYPO, MAX_TYPOS))
        return;
    if (!suggestion->best.data || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
