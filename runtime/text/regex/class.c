/* Classes of characters. PCRE2's brackets hold only a plain union, so Java's nested complements and
 * intersections become alternatives and lookaheads. */
#include "runtime/text/regex/reader.h"
#include "runtime/text/utf8.h"

#include <unicode/uchar.h>

enum { CASE_BIT = 0x20 };

/* A union. */
typedef struct char_set {
    lr_buffer members; /* what fits between one pair of brackets */
    lr_buffer others;  /* whole items, each after a `|` */
} char_set;

static char_set empty_set(const lr_regex_reader *reader)
{
    return (char_set){ lr_scratch(reader->cx), lr_scratch(reader->cx) };
}

static bool is_empty(const char_set *set)
{
    return set->members.length == 0 && set->others.length == 0;
}

static void append(lr_buffer *out, const lr_buffer *more)
{
    lr_buffer_text(out, lr_buffer_view(more));
    out->failed |= more->failed;
}

static void write_set(const char_set *set, bool negated, lr_buffer *out)
{
    const bool plain = set->others.length == 0;
    if (!plain)
        lr_buffer_string(out, negated ? "(?:(?!" : "(?>");
    lr_text others = lr_buffer_view(&set->others);
    if (set->members.length > 0) {
        lr_buffer_string(out, plain && negated ? "[^" : "[");
        append(out, &set->members);
        lr_buffer_put(out, ']');
    } else if (!plain) {
        others = lr_text_slice(others, 1, others.length);
    }
    lr_buffer_text(out, others);
    if (!plain)
        lr_buffer_string(out, negated ? ")(?s:.))" : ")");
    out->failed |= set->members.failed || set->others.failed;
}

static void add_set(char_set *set, const char_set *added, bool negated)
{
    if (negated) {
        lr_buffer_put(&set->others, '|');
        write_set(added, true, &set->others);
    } else {
        append(&set->members, &added->members);
        append(&set->others, &added->others);
    }
}

static void add_plain_range(char_set *set, int32_t first, int32_t last)
{
    lr_buffer_printf(&set->members, "\\x{%X}", (uint32_t)first);
    if (last > first)
        lr_buffer_printf(&set->members, "-\\x{%X}", (uint32_t)last);
}

/* Adds the other case of those in the range that lie between `a` and `z`. */
static void add_other_case(char_set *set, int32_t first, int32_t last, int32_t a, int32_t z)
{
    if (first <= z && last >= a)
        add_plain_range(set, (first > a ? first : a) ^ CASE_BIT, (last < z ? last : z) ^ CASE_BIT);
}

static void add_range(const lr_regex_reader *reader, char_set *set, int32_t first, int32_t last)
{
    add_plain_range(set, first, last);
    if (reader->modes & LR_MODE_IGNORE_CASE) {
        add_other_case(set, first, last, 'a', 'z');
        add_other_case(set, first, last, 'A', 'Z');
    }
}

/* ASCII case is spelt out in the set. Only that of all Unicode is left to PCRE2. */
static lr_status write_item(const lr_regex_reader *reader, const char_set *set, bool negated,
                            lr_buffer *out)
{
    const bool folds =
        (reader->modes & LR_MODE_IGNORE_CASE) && (reader->modes & LR_MODE_UNICODE_CASE);
    lr_buffer_string(out, folds ? "(?i:" : "");
    write_set(set, negated, out);
    lr_buffer_string(out, folds ? ")" : "");
    return lr_buffer_status(out);
}

lr_status lr_write_character(const lr_regex_reader *reader, int32_t code_point, lr_buffer *out)
{
    char_set set = empty_set(reader);
    add_range(reader, &set, code_point, code_point);
    return write_item(reader, &set, false, out);
}

bool lr_is_class_letter(int32_t letter)
{
    return letter > 0 && letter < LR_ASCII_END && strchr("dDsSwWhHvVpP", letter);
}

static lr_status read_property_name(lr_regex_reader *reader, lr_text *name)
{
    if (lr_reader_take(reader, "{"))
        return lr_reader_until(reader, '}', name);
    const size_t start = reader->at;
    lr_reader_next(reader);
    *name = lr_text_slice(reader->pattern, start, reader->at);
    return LR_OK;
}

/* The set of the small letter, of which the capital is the complement. */
static lr_status read_class_escape(lr_regex_reader *reader, int32_t letter, char_set *set)
{
    const char *members = NULL;
    if (u_tolower(letter) == 'p') {
        lr_text name;
        LR_TRY(read_property_name(reader, &name));
        LR_TRY(lr_property_members(reader, name, &members));
    } else {
        members = lr_shorthand_members(reader, u_tolower(letter));
    }
    lr_buffer_string(&set->members, members);
    return LR_OK;
}

lr_status lr_write_class_escape(lr_regex_reader *reader, int32_t letter, lr_buffer *out)
{
    char_set set = empty_set(reader);
    LR_TRY(read_class_escape(reader, letter, &set));
    write_set(&set, u_isupper(letter), out);
    return lr_buffer_status(out);
}

static lr_status add_class_escape(lr_regex_reader *reader, int32_t letter, char_set *set)
{
    /* PCRE2 has these itself, which keeps `[\s\S]*` a simple loop. But its release 10.42
     * gets \D, \S and \W wrong in the same brackets as a property. */
    if (!reader->has_property && !(reader->modes & LR_MODE_UNICODE_CLASSES)) {
        lr_buffer_printf(&set->members, "\\%c", letter);
        return LR_OK;
    }
    char_set named = empty_set(reader);
    LR_TRY(read_class_escape(reader, letter, &named));
    add_set(set, &named, u_isupper(letter));
    return LR_OK;
}

/* Adds `first`, or the range that it begins. */
static lr_status read_range(lr_regex_reader *reader, int32_t first, char_set *set)
{
    lr_regex_reader ahead = *reader;
    int32_t last = lr_reader_take(&ahead, "-") ? lr_reader_next(&ahead) : LR_PATTERN_END;
    if (last == LR_PATTERN_END || last == ']' || last == '[') {
        add_range(reader, set, first, first);
        return LR_OK;
    }
    *reader = ahead;
    if (last == '\\')
        LR_TRY(lr_reader_character(reader, lr_reader_escape_letter(reader), &last));
    if (last < first)
        return lr_reader_refuse(reader, "a range of characters runs backwards");
    add_range(reader, set, first, last);
    return LR_OK;
}

static lr_status read_class(lr_regex_reader *reader, char_set *set, bool *negated);

static lr_status read_member(lr_regex_reader *reader, char_set *set)
{
    int32_t next = lr_reader_next(reader);
    if (next == LR_PATTERN_END)
        return lr_reader_refuse(reader, "a `[` is never closed");
    if (next == '[') {
        char_set nested;
        bool negated;
        LR_TRY(read_class(reader, &nested, &negated));
        add_set(set, &nested, negated);
        return LR_OK;
    }
    if (next == '\\') {
        const int32_t letter = lr_reader_escape_letter(reader);
        if (lr_is_class_letter(letter))
            return add_class_escape(reader, letter, set);
        LR_TRY(lr_reader_character(reader, letter, &next));
    }
    return read_range(reader, next, set);
}

/* Moves a set into the lookaheads that what follows `&&` must also pass. */
static void require(char_set *set, lr_buffer *conditions)
{
    if (is_empty(set))
        return;
    lr_buffer_string(conditions, "(?=");
    write_set(set, false, conditions);
    lr_buffer_put(conditions, ')');
    lr_buffer_clear(&set->members);
    lr_buffer_clear(&set->others);
}

static lr_status read_class(lr_regex_reader *reader, char_set *set, bool *negated)
{
    lr_buffer conditions = lr_scratch(reader->cx);
    *set = empty_set(reader);
    *negated = lr_reader_take(reader, "^");
    LR_TRY(lr_reader_descend(reader));
    do {
        if (lr_reader_take(reader, "&&"))
            require(set, &conditions);
        else
            LR_TRY(read_member(reader, set));
    } while (!lr_reader_take(reader, "]"));
    reader->depth--;

    if (conditions.length > 0) {
        require(set, &conditions);
        lr_buffer_put(&set->others, '|');
        append(&set->others, &conditions);
        lr_buffer_string(&set->others, "(?s:.)");
    }
    if (conditions.failed || set->members.failed || set->others.failed)
        return LR_NOMEM;
    return is_empty(set) ? lr_reader_refuse(reader, "a class is empty") : LR_OK;
}

lr_status lr_write_class(lr_regex_reader *reader, lr_buffer *out)
{
    char_set set;
    bool negated;
    LR_TRY(read_class(reader, &set, &negated));
    return write_item(reader, &set, negated, out);
}
