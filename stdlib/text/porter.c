#include "stdlib/text/porter.h"

#include "runtime/base/slice.h"
#include "runtime/base/status.h"

enum { SHORTEST_STEMMED = 3 };

typedef struct word {
    char *letters;
    size_t length;
} word;

/* What the rules ask about the start of a word. */
typedef struct outline {
    size_t measure; /* how often a consonant follows a vowel */
    bool has_vowel;
    bool ends_double; /* in the same consonant twice */
    bool ends_short;  /* in consonant, vowel, consonant, the last not w, x or y */
} outline;

typedef struct rule {
    const char *suffix;
    const char *replacement;
} rule;

static const rule plurals[] = { { "sses", "ss" }, { "ies", "i" }, { "ss", "ss" }, { "s", "" } };

static const rule double_suffixes[] = {
    { "ational", "ate" }, { "tional", "tion" }, { "enci", "ence" },   { "anci", "ance" },
    { "izer", "ize" },    { "bli", "ble" },     { "alli", "al" },     { "entli", "ent" },
    { "eli", "e" },       { "ousli", "ous" },   { "ization", "ize" }, { "ation", "ate" },
    { "ator", "ate" },    { "alism", "al" },    { "iveness", "ive" }, { "fulness", "ful" },
    { "ousness", "ous" }, { "aliti", "al" },    { "iviti", "ive" },   { "biliti", "ble" },
    { "logi", "log" },
};

static const rule derivations[] = {
    { "icate", "ic" }, { "ative", "" }, { "alize", "al" }, { "iciti", "ic" },
    { "ical", "ic" },  { "ful", "" },   { "ness", "" },
};

static const rule last_suffixes[] = {
    { "al", "" },   { "ance", "" }, { "ence", "" }, { "er", "" },    { "ic", "" },
    { "able", "" }, { "ible", "" }, { "ant", "" },  { "ement", "" }, { "ment", "" },
    { "ent", "" },  { "ion", "" },  { "ou", "" },   { "ism", "" },   { "ate", "" },
    { "iti", "" },  { "ous", "" },  { "ive", "" },  { "ize", "" },
};

/* Of the word without that many letters at its end. */
static outline outline_without(const word *w, size_t dropped)
{
    const size_t length = w->length - dropped;
    outline found = { 0 };
    bool vowels[3] = { false, false, false }; /* of the last letters, the very last first */
    for (size_t at = 0; at < length; at++) {
        const char letter = w->letters[at];
        vowels[2] = vowels[1];
        vowels[1] = vowels[0];
        vowels[0] = strchr("aeiou", letter) || (letter == 'y' && at > 0 && !vowels[1]);
        found.measure += vowels[1] && !vowels[0];
        found.has_vowel |= vowels[0];
        found.ends_double = at >= 1 && !vowels[0] && letter == w->letters[at - 1];
        found.ends_short =
            at >= 2 && !vowels[2] && vowels[1] && !vowels[0] && !strchr("wxy", letter);
    }
    return found;
}

static bool ends(const word *w, const char *suffix)
{
    const size_t length = strlen(suffix);
    return length <= w->length && memcmp(w->letters + w->length - length, suffix, length) == 0;
}

/* Only the first rule whose suffix fits is tried. */
static void apply(word *w, const rule *rules, size_t count, size_t min_measure)
{
    for (const rule *next = rules; next < rules + count; next++) {
        if (!ends(w, next->suffix))
            continue;
        if (outline_without(w, strlen(next->suffix)).measure >= min_measure) {
            w->length -= strlen(next->suffix);
            for (const char *letter = next->replacement; *letter != '\0'; letter++)
                w->letters[w->length++] = *letter;
        }
        return;
    }
}

static bool drop_after_vowel(word *w, const char *suffix)
{
    const bool drops = ends(w, suffix) && outline_without(w, strlen(suffix)).has_vowel;
    if (drops)
        w->length -= strlen(suffix);
    return drops;
}

static void strip_participle(word *w)
{
    if (ends(w, "eed")) {
        apply(w, &(rule){ "eed", "ee" }, 1, 1);
        return;
    }
    if (!drop_after_vowel(w, "ed") && !drop_after_vowel(w, "ing"))
        return;
    const outline stem = outline_without(w, 0);
    if (ends(w, "at") || ends(w, "bl") || ends(w, "iz") || (stem.measure == 1 && stem.ends_short))
        w->letters[w->length++] = 'e';
    else if (stem.ends_double && !strchr("lsz", w->letters[w->length - 1]))
        w->length--;
}

static void tidy_end(word *w)
{
    if (ends(w, "e")) {
        const outline stem = outline_without(w, 1);
        if (stem.measure > 1 || (stem.measure == 1 && !stem.ends_short))
            w->length--;
    }
    if (ends(w, "ll") && outline_without(w, 0).measure > 1)
        w->length--;
}

size_t lr_porter_stem(char *letters, size_t length)
{
    if (length < SHORTEST_STEMMED)
        return length;
    word w = { letters, length };
    apply(&w, plurals, LR_COUNT(plurals), 0);
    strip_participle(&w);
    if (drop_after_vowel(&w, "y"))
        w.letters[w.length++] = 'i';
    apply(&w, double_suffixes, LR_COUNT(double_suffixes), 1);
    apply(&w, derivations, LR_COUNT(derivations), 1);
    if (!ends(&w, "ion") || ends(&w, "sion") || ends(&w, "tion"))
        apply(&w, last_suffixes, LR_COUNT(last_suffixes), 2);
    tidy_end(&w);
    return w.length;
}
