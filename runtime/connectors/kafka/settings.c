#include "runtime/connectors/kafka/settings.h"

#include "runtime/base/vector.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLE_PREFIX "LARIAT_KAFKA_"
#define TOPIC_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define BROKER_LETTERS TOPIC_LETTERS ":,[]"

enum { LONGEST_TOPIC = 249 };

typedef struct gathering {
    lr_arena *arena;
    lr_kafka_settings *settings;
    const char *file; /* the last that `config` named */
    lr_fault *fault;
} gathering;

static bool is_secret(const char *key)
{
    static const char *const signs[] = { "password", "passphrase", "secret", "key.pem", ".config" };
    for (size_t i = 0; i < LR_COUNT(signs); i++)
        if (strcasestr(key, signs[i]))
            return true;
    return false;
}

void lr_kafka_hide_secrets(const lr_kafka_settings *settings, char *message)
{
    for (size_t i = 0; i < settings->count; i++) {
        const char *value = settings->items[i].value;
        const size_t length = is_secret(settings->items[i].key) ? strlen(value) : 0;
        for (char *at = message; length > 0 && (at = strstr(at, value)); at += length)
            memset(at, '*', length);
    }
}

/* Each is NULL if there was no memory for it. */
static lr_status add(gathering *g, const char *key, const char *value, const char *place)
{
    if (!key || !value || !place)
        return LR_NOMEM;
    if (strcmp(key, "config") == 0) {
        g->file = value;
        return LR_OK;
    }
    lr_kafka_settings *settings = g->settings;
    return LR_APPEND(
        g->arena, settings->items, settings->count, settings->capacity,
        (lr_kafka_setting){ strcmp(key, "group") == 0 ? "group.id" : key, value, place });
}

static lr_status malformed(const gathering *g, const char *place)
{
    return place ? lr_fail(g->fault, LR_USAGE, "%s: %s is not of the form NAME=VALUE",
                           g->settings->name, place)
                 : LR_NOMEM;
}

/* ---- The address ---- */

static bool is_made_of(const char *text, const char *letters)
{
    return text && *text && !text[strspn(text, letters)];
}

static lr_status read_path(gathering *g, char *path)
{
    lr_kafka_settings *settings = g->settings;
    settings->brokers = strsep(&path, "/");
    settings->topic = path;
    if (!is_made_of(settings->brokers, BROKER_LETTERS) || !is_made_of(path, TOPIC_LETTERS) ||
        strlen(path) > LONGEST_TOPIC)
        return lr_fail(g->fault, LR_USAGE,
                       "a Kafka address has the form " LR_KAFKA_FORM ", with brokers as "
                       "HOST:PORT,HOST:PORT; a user goes in the setting sasl.username");
    settings->name = lr_arena_printf(g->arena, "kafka://%s/%s", settings->brokers, path);
    return settings->name ? LR_OK : LR_NOMEM;
}

static lr_status read_query(gathering *g, char *query)
{
    /* What follows a secret may be the rest of it, after an `&` that was not escaped. */
    bool follows_secret = false;
    for (size_t number = 1; query && *query; number++) {
        char *value = strsep(&query, "&");
        const char *key = strsep(&value, "=");
        const char *place = follows_secret || !value
                                ? lr_arena_printf(g->arena, "setting %zu of the address", number)
                                : lr_arena_printf(g->arena, "`%s`", key);
        if (!value)
            return malformed(g, place);
        value[lr_percent_decode(lr_text_of(value), value)] = 0;
        LR_TRY(add(g, key, value, place));
        follows_secret |= is_secret(key);
    }
    return LR_OK;
}

/* ---- The environment, where LARIAT_KAFKA_SASL_PASSWORD is sasl.password ---- */

static lr_status read_environment(gathering *g)
{
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || !lr_text_starts_with(lr_text_of(*variable), LR_TEXT(VARIABLE_PREFIX)))
            continue;
        const lr_text name = { *variable, (size_t)(equals - *variable) };
        char *key =
            lr_arena_copy(g->arena, lr_text_slice(name, strlen(VARIABLE_PREFIX), name.length));
        for (char *c = key; c && *c; c++)
            *c = *c == '_' ? '.' : (char)tolower((uint8_t)*c);
        LR_TRY(add(g, key, lr_arena_copy(g->arena, lr_text_of(equals + 1)),
                   lr_arena_copy(g->arena, name)));
    }
    return LR_OK;
}

/* ---- The file ---- */

static lr_status read_line(gathering *g, const char *path, size_t number, lr_text line)
{
    const lr_text byte_order_mark = LR_TEXT("\xEF\xBB\xBF");
    if (lr_text_starts_with(line, byte_order_mark))
        line = lr_text_slice(line, byte_order_mark.length, line.length);
    line = lr_text_trim(line);
    if (line.length == 0 || line.data[0] == '#')
        return LR_OK;
    const char *place = lr_arena_printf(g->arena, "line %zu of %s", number, path);
    const char *equals = memchr(line.data, '=', line.length);
    if (memchr(line.data, '\0', line.length) || memchr(line.data, '\r', line.length))
        return lr_fail(g->fault, LR_USAGE, "save %s as UTF-8, with lines that end in LF", path);
    if (!equals)
        return malformed(g, place);
    const size_t at = (size_t)(equals - line.data);
    const lr_text key = lr_text_trim(lr_text_slice(line, 0, at));
    const lr_text value = lr_text_trim(lr_text_slice(line, at + 1, line.length));
    return add(g, lr_arena_copy(g->arena, key), lr_arena_copy(g->arena, value), place);
}

static lr_status read_file(gathering *g, const char *path)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = 0;
    lr_status status = LR_OK;
    for (size_t number = 1;
         file && status == LR_OK && (length = getline(&line, &capacity, file)) > 0; number++)
        status = read_line(g, path, number, (lr_text){ line, (size_t)length });
    if (status == LR_OK && (!file || !feof(file)))
        status = lr_fail(g->fault, LR_IO, "cannot read %s: %s", path, strerror(errno));
    free(line);
    if (file)
        fclose(file);
    return status;
}

/* The other settings name the file, so it is read last, but they take precedence over it. */
static lr_status put_file_first(gathering *g)
{
    const lr_kafka_settings others = *g->settings;
    g->settings->items = NULL;
    g->settings->count = g->settings->capacity = 0;
    LR_TRY(read_file(g, g->file));
    for (size_t i = 0; i < others.count; i++)
        LR_TRY(add(g, others.items[i].key, others.items[i].value, others.items[i].place));
    return LR_OK;
}

lr_status lr_kafka_settings_read(lr_arena *arena, const char *address, lr_kafka_settings *out,
                                 lr_fault *fault)
{
    *out = (lr_kafka_settings){ 0 };
    gathering g = { .arena = arena, .settings = out, .fault = fault };
    char *query = lr_arena_copy(arena, lr_text_of(strstr(address, "://") + strlen("://")));
    if (!query)
        return LR_NOMEM;
    LR_TRY(read_path(&g, strsep(&query, "?")));
    LR_TRY(read_environment(&g));
    LR_TRY(read_query(&g, query));
    return g.file ? put_file_first(&g) : LR_OK;
}
