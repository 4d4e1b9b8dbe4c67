/* The server's roster of pipelines. */
#include "server/server.h"

#include "server/values.h"

#include <stdlib.h>

lr_keeper *lr_server_hold_keeper(lr_server *server, const char *name)
{
    pthread_mutex_lock(&server->keepers_lock);
    lr_keeper *keeper = lr_keeper_hold(lr_roster_find(&server->keepers, name));
    pthread_mutex_unlock(&server->keepers_lock);
    return keeper;
}

static lr_status hold_if_user(lr_keeper *keeper, const char *program, lr_roster *out)
{
    json_t *definition = program ? lr_keeper_definition(keeper) : NULL;
    if (program && !definition)
        return LR_NOMEM;
    const bool is_user = !program || strcmp(lr_member_text(definition, "program"), program) == 0;
    json_decref(definition);
    if (is_user) {
        LR_TRY(lr_roster_add(out, keeper));
        (void)lr_keeper_hold(keeper);
    }
    return LR_OK;
}

lr_status lr_server_hold_keepers(lr_server *server, const char *program, lr_roster *out)
{
    lr_status status = LR_OK;
    pthread_mutex_lock(&server->keepers_lock);
    for (size_t i = 0; status == LR_OK && i < server->keepers.count; i++)
        status = hold_if_user(server->keepers.items[i], program, out);
    pthread_mutex_unlock(&server->keepers_lock);
    return status;
}

void lr_drop_keepers(lr_roster *held)
{
    for (size_t i = 0; i < held->count; i++)
        lr_keeper_drop(held->items[i]);
    free(held->items);
}

lr_status lr_server_add_keeper(lr_server *server, const char *name, json_t *definition,
                               lr_keeper **out)
{
    LR_TRY(lr_keeper_new(&server->home, name, definition, out));
    pthread_mutex_lock(&server->keepers_lock);
    const lr_status status = lr_roster_add(&server->keepers, *out);
    if (status == LR_OK)
        (void)lr_keeper_hold(*out);
    pthread_mutex_unlock(&server->keepers_lock);
    return status;
}

void lr_server_remove_keeper(lr_server *server, lr_keeper *keeper)
{
    pthread_mutex_lock(&server->keepers_lock);
    lr_roster_remove(&server->keepers, keeper);
    pthread_mutex_unlock(&server->keepers_lock);
    lr_keeper_drop(keeper);
}

lr_status lr_server_delete_keeper(lr_server *server, lr_keeper *keeper, lr_fault *fault)
{
    pthread_mutex_lock(&server->change_lock);
    const bool is_listed = lr_roster_find(&server->keepers, keeper->name) == keeper;
    const lr_status status = is_listed ? lr_keeper_delete(keeper, fault) : LR_OK;
    if (is_listed && status == LR_OK)
        lr_server_remove_keeper(server, keeper);
    pthread_mutex_unlock(&server->change_lock);
    return status;
}

static lr_status restore_keeper(void *server, const char *name, json_t *record, lr_fault *fault)
{
    json_t *definition = json_object_get(record, "definition");
    const char *aim_name = lr_member_text(record, "aim");
    uint32_t aim = 0;
    if (!aim_name || !lr_find_choice(LR_AIM_CHOICES, aim_name, &aim))
        return lr_fail(fault, LR_INVALID, "its `aim` is not " LR_AIM_CHOICES);
    LR_TRY(lr_definition_check(definition, fault));
    lr_keeper *keeper = NULL;
    const lr_status status = lr_server_add_keeper(server, name, definition, &keeper);
    if (status == LR_OK)
        lr_keeper_resume(keeper, (lr_aim)aim);
    lr_keeper_drop(keeper);
    return status;
}

lr_status lr_server_restore_keepers(lr_server *server, lr_fault *fault)
{
    return lr_state_visit(&server->state, LR_PIPELINES, restore_keeper, server, fault);
}
