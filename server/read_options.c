#include "server/read_options.h"

typedef struct query_reading {
    lr_read_options *out;
    lr_fault *fault;
} query_reading;

static lr_status take_parameter(void *user, const char *key, const char *value)
{
    const query_reading *reading = user;
    const lr_status status = lr_read_option_set(reading->out, key, value, reading->fault);
    return status == LR_NOT_FOUND ? LR_OK : status;
}

lr_status lr_read_options_from_query(const lr_request *request, lr_read_options *out,
                                     lr_fault *fault)
{
    return lr_query_each(request, take_parameter, &(query_reading){ out, fault });
}

/* LR_READ_OPTION_COUNT if there is none. */
static lr_read_option option_with_key(const char *key)
{
    lr_read_option option = 0;
    for (; option < LR_READ_OPTION_COUNT; option++) {
        const char *name = lr_read_option_names[option];
        size_t at = 0;
        while (name[at] && key[at] == (name[at] == '-' ? '_' : name[at]))
            at++;
        if (!name[at] && !key[at])
            break;
    }
    return option;
}

bool lr_is_read_option_key(const char *key)
{
    return option_with_key(key) != LR_READ_OPTION_COUNT;
}

/* The value as the command line would spell it, or NULL if it has the wrong type. */
static lr_status spell(lr_arena *arena, lr_read_option option, const json_t *value,
                       const char **out)
{
    *out = NULL;
    if (lr_is_read_switch(option)) {
        if (json_is_boolean(value))
            *out = json_is_true(value) ? "true" : "false";
    } else if (json_is_integer(value) && json_integer_value(value) >= 0 &&
               (option == LR_READ_SKIP_LINES || option == LR_READ_SHEET)) {
        *out = lr_arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return *out ? LR_OK : LR_NOMEM;
    } else if (option != LR_READ_SKIP_LINES) {
        *out = json_string_value(value);
    }
    return LR_OK;
}

static lr_status take_member(const char *key, const json_t *value, lr_arena *arena,
                             lr_read_options *out, lr_fault *fault)
{
    const lr_read_option option = option_with_key(key);
    const bool is_list = option == LR_READ_NULL && json_is_array(value);
    for (size_t i = 0; i < (is_list ? json_array_size(value) : 1); i++) {
        const char *text = NULL;
        LR_TRY(spell(arena, option, is_list ? json_array_get(value, i) : value, &text));
        if (!text)
            return lr_fail(fault, LR_USAGE, "`%s` takes %s", key,
                           lr_is_read_switch(option)      ? "true or false"
                           : option == LR_READ_SKIP_LINES ? "a whole number"
                                                          : "a text");
        LR_TRY(lr_read_option_set(out, lr_read_option_names[option], text, fault));
    }
    return LR_OK;
}

lr_status lr_read_options_from_object(json_t *object, lr_arena *arena, lr_read_options *out,
                                      lr_fault *fault)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (lr_is_read_option_key(json_object_iter_key(at)))
            LR_TRY(take_member(json_object_iter_key(at), json_object_iter_value(at), arena, out,
                               fault));
    return LR_OK;
}
