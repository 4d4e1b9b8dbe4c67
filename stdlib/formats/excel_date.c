#include "stdlib/formats/excel_date.h"

#include "runtime/number/print.h"
#include "runtime/time/temporal.h"

#include <math.h>

const char *const lr_excel_date_formats[LR_EXCEL_BUILT_IN_FORMATS] = {
    [14] = "m/d/yy",      [15] = "d-mmm-yy",      [16] = "d-mmm",     [17] = "mmm-yy",
    [18] = "h:mm AM/PM",  [19] = "h:mm:ss AM/PM", [20] = "h:mm",      [21] = "h:mm:ss",
    [22] = "m/d/yy h:mm", [45] = "mm:ss",         [46] = "[h]:mm:ss", [47] = "mm:ss.0",
};

enum {
    LONGEST_FORMAT = 255, /* that Excel takes */
    SERIAL_OF_YEAR_10000 = 2958466,
    SERIAL_OF_MARCH_1900 = 61, /* Excel wrongly counts a 29 February before this day */
    HOURS_PER_HALF_DAY = 12,
    MILLISECOND_DIGITS = 3,
};

/* How many letters ask for each form of a month or a day. */
enum { PADDED = 2, SHORT_NAME = 3, LONG_NAME = 4, INITIAL = 5 };

typedef enum piece_kind {
    PIECE_END,
    PIECE_LITERAL,
    PIECE_FIELD,    /* a run of y, m, d, h or s */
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

/* Only the first section of a format, which is for positive numbers, is read. */
static piece read_piece(const char *at)
{
    static const char *const half_days[] = { "AM/PM", "A/P" };
    if (*at == '\0' || *at == ';')
        return (piece){ PIECE_END };
    if (*at == '"' || *at == '[')
        return read_enclosed(at);
    if (*at == '\\' && at[1])
        return (piece){ PIECE_LITERAL, { at + 1, 1 }, 0, at + 2 };
    if ((*at == '_' || *at == '*') && at[1] > 0) /* spacing, by the next character */
        return (piece){ PIECE_LITERAL, LR_TEXT(""), 0, at + 2 };
    for (size_t i = 0; i < LR_COUNT(half_days); i++) {
        const size_t length = strlen(half_days[i]);
        if (strncasecmp(at, half_days[i], length) == 0)
            return (piece){ PIECE_HALF_DAY, { at, length }, 0, at + length };
    }
    const size_t letters = run_length(at, "ymdhs");
    if (letters > 0)
        return (piece){ PIECE_FIELD, { at, letters }, lower(*at), at + letters };
    const size_t zeros = *at == '.' || *at == ',' ? strspn(at + 1, "0") : 0;
    if (zeros > 0 && zeros <= MILLISECOND_DIGITS)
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

bool lr_excel_shows_date(const char *format)
{
    return strlen(format) <= LONGEST_FORMAT && !has_piece(format, PIECE_NUMERIC) &&
           (has_piece(format, PIECE_FIELD) || has_piece(format, PIECE_ELAPSED));
}

typedef struct moment {
    lr_civil_time civil;
    int64_t elapsed_seconds;
    int64_t millis;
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
static bool is_minute(piece field, char previous)
{
    return field.text.length <= PADDED &&
           (previous == 'h' || find_piece(field.next, PIECE_FIELD).letter == 's');
}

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
        write_padded(lr_wrap(civil->hour - 1, HOURS_PER_HALF_DAY) + 1, width, out);
    else
        write_padded(field.letter == 'h' ? civil->hour : civil->second, width, out);
}

/* The milliseconds in the last of that many digits of a second. */
static int64_t millis_per_unit(size_t digits)
{
    int64_t unit = LR_MILLIS_PER_SECOND;
    for (size_t i = 0; i < digits; i++)
        unit /= 10;
    return unit;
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
        lr_buffer_put(out, shown.letter);
        write_padded(when->millis / millis_per_unit(length), length, out);
        break;
    case PIECE_HALF_DAY:
        lr_buffer_append(out, when->civil.hour < HOURS_PER_HALF_DAY ? "AM" : "PM", length / 2);
        break;
    default:
        lr_buffer_text(out, shown.text);
    }
}

static int64_t day_zero(int64_t serial, bool from_1904)
{
    if (from_1904)
        return lr_days_from_civil(1904, 1, 1);
    return lr_days_from_civil(1899, 12, serial < SERIAL_OF_MARCH_1900 ? 31 : 30);
}

bool lr_excel_write_date(const char *format, double serial, bool from_1904, lr_buffer *out)
{
    if (!(serial >= 0 && serial < SERIAL_OF_YEAR_10000))
        return false;
    /* Times are stored inexactly, so they are rounded to the finest unit that could show. */
    const int64_t unit = millis_per_unit(find_piece(format, PIECE_FRACTION).text.length);
    const int64_t millis =
        llround(serial * LR_SECONDS_PER_DAY * LR_MILLIS_PER_SECOND / (double)unit) * unit;
    const int64_t seconds = millis / LR_MILLIS_PER_SECOND;
    const int64_t origin = day_zero(seconds / LR_SECONDS_PER_DAY, from_1904) * LR_SECONDS_PER_DAY;
    const moment when = { .civil = lr_temporal_civil(lr_datetime(origin + seconds, 0)),
                          .elapsed_seconds = seconds,
                          .millis = millis % LR_MILLIS_PER_SECOND,
                          .has_half_days = has_piece(format, PIECE_HALF_DAY) };
    char previous = 0;
    for (piece shown = read_piece(format); shown.kind != PIECE_END;
         shown = read_piece(shown.next)) {
        write_piece(shown, previous, &when, out);
        if (shown.letter)
            previous = shown.letter;
    }
    return true;
}
