#include "runtime/formats/excel/date_format.h"

#include "runtime/number/print.h"
#include "runtime/time/print.h"
#include "runtime/time/temporal.h"

#include <math.h>

#define LONG_DATE "yyyy年m月d日"

const char *lr_built_in_date_format(uint64_t id)
{
    /* What 27 to 36 and 50 to 58 show depends on the reader's country, and these are Japan's, with
     * the common year for the year of the era. Those from 71 are Thailand's, likewise. */
    static const char *const codes[] = {
        [14] = "m/d/yy",      [15] = "d-mmm-yy",      [16] = "d-mmm",    [17] = "mmm-yy",
        [18] = "h:mm AM/PM",  [19] = "h:mm:ss AM/PM", [20] = "h:mm",     [21] = "h:mm:ss",
        [22] = "m/d/yy h:mm", [27] = "yyyy.m.d",      [28] = LONG_DATE,  [29] = LONG_DATE,
        [30] = "m/d/yy",      [31] = LONG_DATE,       [32] = "h時mm分",  [33] = "h時mm分ss秒",
        [34] = "yyyy年m月",   [35] = "m月d日",        [36] = "yyyy.m.d", [45] = "mm:ss",
        [46] = "[h]:mm:ss",   [47] = "mm:ss.0",       [50] = "yyyy.m.d", [51] = LONG_DATE,
        [52] = "yyyy年m月",   [53] = "m月d日",        [54] = LONG_DATE,  [55] = "yyyy年m月",
        [56] = "m月d日",      [57] = "yyyy.m.d",      [58] = LONG_DATE,  [71] = "d/m/yyyy",
        [72] = "d-mmm-yy",    [73] = "d-mmm",         [74] = "mmm-yy",   [75] = "h:mm",
        [76] = "h:mm:ss",     [77] = "d/m/yyyy h:mm", [78] = "mm:ss",    [79] = "[h]:mm:ss",
        [80] = "mm:ss.0",     [81] = "d/m/yy",
    };
    return id < LR_COUNT(codes) ? codes[id] : NULL;
}

enum {
    LONGEST_FORMAT = 255, /* that Excel takes */
    SERIAL_OF_YEAR_10000 = 2958466,
};

/* How many letters ask for each form of a month or a day. */
enum { PADDED = 2, SHORT_NAME = 3, LONG_NAME = 4, INITIAL = 5 };

typedef enum piece_kind {
    PIECE_END,
    PIECE_LITERAL,
    PIECE_FIELD,    /* a run of y, m, d, h or s */
    PIECE_ERA,      /* a run of g, or the choice of a calendar, which show nothing here */
    PIECE_LOCAL,    /* a run of e or b for a year in another calendar, or of a for a weekday */
    PIECE_ELAPSED,  /* a run of h, m or s in brackets */
    PIECE_FRACTION, /* the zeros after the point */
    PIECE_HALF_DAY, /* AM/PM or A/P */
    PIECE_NUMERIC,  /* what only the format of a number has */
} piece_kind;

typedef struct piece {
    piece_kind kind;
    lr_text text;
    char letter; /* in lower case */
    const char *next;
} piece;

static char lower(char letter)
{
    return (char)(letter | ('a' - 'A'));
}

static size_t run_length(const char *at, const char *letters)
{
    size_t length = 0;
    if (lr_is_letter(*at) && strchr(letters, lower(*at)))
        while (lr_is_letter(at[length]) && lower(at[length]) == lower(*at))
            length++;
    return length;
}

/* Quoted text, elapsed time, or a colour or locale, which shows nothing. */
static piece read_enclosed(const char *at)
{
    const lr_text inside = { at + 1, strcspn(at + 1, *at == '"' ? "\"" : "]") };
    const char *end = inside.data + inside.length;
    const char *next = *end ? end + 1 : end;
    if (*at == '"')
        return (piece){ PIECE_LITERAL, inside, 0, next };
    if (inside.length > 0 && run_length(inside.data, "hms") == inside.length)
        return (piece){ PIECE_ELAPSED, inside, lower(inside.data[0]), next };
    return (piece){ PIECE_LITERAL, LR_TEXT(""), 0, next };
}

/* The letters and words of a format. Gives PIECE_END for anything else. */
static piece read_letters(const char *at)
{
    static const struct {
        const char *word;
        piece_kind kind;
    } words[] = {
        { "AM/PM", PIECE_HALF_DAY },   { "A/P", PIECE_HALF_DAY }, { "General", PIECE_NUMERIC },
        { "Standard", PIECE_NUMERIC }, { "B1", PIECE_ERA },       { "B2", PIECE_ERA },
    };
    for (size_t i = 0; i < LR_COUNT(words); i++) {
        const size_t length = strlen(words[i].word);
        if (strncasecmp(at, words[i].word, length) == 0)
            return (piece){ words[i].kind, { at, length }, 0, at + length };
    }
    const size_t length = run_length(at, "ymdhsgeba");
    const char letter = lower(*at);
    if (length == 0 || (letter == 'a' && length < SHORT_NAME))
        return (piece){ PIECE_END };
    const piece_kind kind = letter == 'g'           ? PIECE_ERA
                            : strchr("eba", letter) ? PIECE_LOCAL
                                                    : PIECE_FIELD;
    return (piece){ kind, { at, length }, letter, at + length };
}

/* Only the first section of a format, which is for positive numbers, is read. */
static piece read_piece(const char *at)
{
    if (*at == '\0' || *at == ';')
        return (piece){ PIECE_END };
    if (*at == '"' || *at == '[')
        return read_enclosed(at);
    if (*at == '\\' && at[1])
        return (piece){ PIECE_LITERAL, { at + 1, 1 }, 0, at + 2 };
    if ((*at == '_' || *at == '*') && at[1] > 0) /* spacing, by the next character */
        return (piece){ PIECE_LITERAL, LR_TEXT(""), 0, at + 2 };
    const piece letters = read_letters(at);
    if (letters.kind != PIECE_END)
        return letters;
    const size_t zeros = *at == '.' || *at == ',' ? strspn(at + 1, "0") : 0;
    if (zeros > 0 && zeros <= LR_FRACTION_DIGITS)
        return (piece){ PIECE_FRACTION, { at + 1, zeros }, *at, at + 1 + zeros };
    return (piece){ strchr("0#?%@", *at) ? PIECE_NUMERIC : PIECE_LITERAL, { at, 1 }, 0, at + 1 };
}

static piece find_piece(const char *format, piece_kind kind)
{
    piece found = read_piece(format);
    while (found.kind != PIECE_END && found.kind != kind)
        found = read_piece(found.next);
    return found;
}

static bool has_piece(const char *format, piece_kind kind)
{
    return find_piece(format, kind).kind == kind;
}

/* `m` is the month, unless it comes after hours or before seconds. */
static bool is_minute(piece field, char previous)
{
    return field.text.length <= PADDED &&
           (previous == 'h' || find_piece(field.next, PIECE_FIELD).letter == 's');
}

bool lr_cell_format_parse(const char *code, lr_cell_format *out)
{
    if (strlen(code) > LONGEST_FORMAT || has_piece(code, PIECE_NUMERIC))
        return false;
    *out = (lr_cell_format){ code, .shows_day =
                                       has_piece(code, PIECE_ERA) && has_piece(code, PIECE_LOCAL) };
    char previous = 0;
    for (piece shown = read_piece(code); shown.kind != PIECE_END; shown = read_piece(shown.next)) {
        const bool is_time = shown.letter == 'h' || shown.letter == 's' ||
                             (shown.letter == 'm' && is_minute(shown, previous));
        out->is_duration |= shown.kind == PIECE_ELAPSED;
        out->shows_time |= shown.kind == PIECE_FIELD && is_time;
        out->shows_day |= (shown.kind == PIECE_FIELD && !is_time) || shown.letter == 'a';
        if (shown.letter)
            previous = shown.letter;
    }
    return out->shows_day || out->shows_time || out->is_duration;
}

bool lr_serial_to_millis(double serial, int64_t *out)
{
    if (!(fabs(serial) < SERIAL_OF_YEAR_10000))
        return false;
    *out = llround(serial * (double)LR_MILLIS_PER_DAY);
    return true;
}

/* Excel has no negative dates. Programs that write them count as if it had no false day. */
int64_t lr_serial_epoch_millis(int64_t millis, bool from_1904)
{
    const bool is_early = millis >= 0 && millis / LR_MILLIS_PER_DAY <= LR_FALSE_LEAP_DAY;
    const int64_t day_zero = from_1904 ? lr_days_from_civil(1904, 1, 1)
                                       : lr_days_from_civil(1899, 12, is_early ? 31 : 30);
    return day_zero * LR_MILLIS_PER_DAY + millis;
}

typedef struct moment {
    lr_civil_time civil;
    int64_t elapsed_seconds;
    bool has_half_days;
} moment;

static void write_padded(int64_t number, size_t width, lr_buffer *out)
{
    char digits[LR_NUMBER_SIZE];
    const size_t length = (size_t)(lr_print_long(digits, number) - digits);
    for (size_t filled = length; filled < width; filled++)
        lr_buffer_put(out, '0');
    lr_buffer_append(out, digits, length);
}

static void write_name(lr_text name, size_t letters, lr_buffer *out)
{
    if (letters == SHORT_NAME)
        name.length = LR_SHORT_NAME_LENGTH;
    else if (letters == INITIAL)
        name.length = 1;
    lr_buffer_text(out, name);
}

/* An `m` is a minute after an hour or before a second, and otherwise a month. */
static void write_field(piece field, char previous, const moment *when, lr_buffer *out)
{
    const lr_civil_time *civil = &when->civil;
    const size_t letters = field.text.length;
    const size_t width = letters < PADDED ? letters : PADDED;
    if (field.letter == 'y')
        write_padded(letters > PADDED ? civil->date.year : civil->date.year % 100, PADDED, out);
    else if (field.letter == 'm' && letters > PADDED)
        write_name(lr_month_names[civil->date.month], letters, out);
    else if (field.letter == 'm')
        write_padded(is_minute(field, previous) ? civil->minute : civil->date.month, width, out);
    else if (field.letter == 'd' && letters > PADDED)
        write_name(lr_weekday_names[lr_weekday(civil->days)],
                   letters < LONG_NAME ? letters : LONG_NAME, out);
    else if (field.letter == 'd')
        write_padded(civil->date.day, width, out);
    else if (field.letter == 'h' && when->has_half_days)
        write_padded(lr_wrap(civil->hour - 1, LR_HOURS_PER_HALF_DAY) + 1, width, out);
    else
        write_padded(field.letter == 'h' ? civil->hour : civil->second, width, out);
}

/* As Excel does outside Japan, Taiwan and Thailand, it shows the year of the common calendar. */
static void write_local(piece shown, const moment *when, lr_buffer *out)
{
    if (shown.letter == 'e' || (shown.letter == 'b' && shown.text.length > PADDED))
        shown.text = LR_TEXT("yyyy");
    shown.letter = shown.letter == 'a' ? 'd' : 'y';
    write_field(shown, 0, when, out);
}

static void write_fraction(piece shown, const moment *when, lr_buffer *out)
{
    char digits[LR_MAX_PADDED_DIGITS];
    (void)lr_print_padded(digits, when->civil.nanos, LR_FRACTION_DIGITS);
    lr_buffer_put(out, shown.letter);
    lr_buffer_append(out, digits, shown.text.length);
}

static int64_t seconds_per_unit(char letter)
{
    return letter == 'h' ? LR_SECONDS_PER_HOUR : letter == 'm' ? LR_SECONDS_PER_MINUTE : 1;
}

static void write_piece(piece shown, char previous, const moment *when, lr_buffer *out)
{
    const size_t length = shown.text.length;
    switch (shown.kind) {
    case PIECE_FIELD:
        write_field(shown, previous, when, out);
        break;
    case PIECE_ELAPSED:
        write_padded(when->elapsed_seconds / seconds_per_unit(shown.letter), length, out);
        break;
    case PIECE_FRACTION:
        write_fraction(shown, when, out);
        break;
    case PIECE_LOCAL:
        write_local(shown, when, out);
        break;
    case PIECE_ERA:
        break;
    case PIECE_HALF_DAY:
        lr_buffer_append(out, when->civil.hour < LR_HOURS_PER_HALF_DAY ? "AM" : "PM", length / 2);
        break;
    default:
        lr_buffer_text(out, shown.text);
    }
}

bool lr_cell_format_write(const lr_cell_format *format, double serial, bool from_1904,
                          lr_buffer *out)
{
    int64_t millis = 0;
    if (serial < 0 || !lr_serial_to_millis(serial, &millis))
        return false;
    const moment when = {
        .civil = lr_temporal_civil(lr_timestamp_from_epoch(
            lr_serial_epoch_millis(millis, from_1904), LR_MILLIS_PER_SECOND)),
        .elapsed_seconds = millis / LR_MILLIS_PER_SECOND,
        .has_half_days = has_piece(format->code, PIECE_HALF_DAY),
    };
    char previous = 0;
    for (piece shown = read_piece(format->code); shown.kind != PIECE_END;
         shown = read_piece(shown.next)) {
        write_piece(shown, previous, &when, out);
        if (shown.letter)
            previous = shown.letter;
    }
    return true;
}
