/* An address with a wildcard is listed. One without is asked for by name, which needs no right to
 * list, and is listed only if it may be a folder's. Several threads take addresses in turn. */
#include "runtime/connectors/google/storage/listing.h"

#include "runtime/connectors/files/selection.h"
#include "runtime/connectors/google/rest.h"
#include "runtime/connectors/net/url.h"

#include <fnmatch.h>

/* The work on one address. */
typedef struct lookup {
    const char *address;
    lr_object_name glob;
    lr_objects found;
    bool exists; /* something matches, even if the selection leaves it out */
} lookup;

typedef struct lookups {
    lookup *items;
    size_t count;
    const lr_file_selection *selection;
    atomic_size_t next;
} lookups;

typedef struct finder {
    lookups *shared;
    pthread_t thread;
    lr_rest rest;
    lr_arena arena;
    size_t at; /* the lookup at hand, which is the one that failed if any did */
    lr_status status;
    lr_fault fault;
} finder;

/* As in a shell `*` stops at a slash, unless there is a `**`. A plain name may be a folder's. */
static bool matches(const char *pattern, const char *name)
{
    const size_t length = strlen(pattern);
    if (name[0] == '\0' || name[strlen(name) - 1] == '/')
        return false;
    if (strncmp(pattern, name, length) == 0 &&
        (length == 0 || pattern[length - 1] == '/' || name[length] == '/' || name[length] == '\0'))
        return true;
    return fnmatch(pattern, name, strstr(pattern, "**") ? 0 : FNM_PATHNAME) == 0;
}

/* Finds the leading parts of a name that a pattern matches, as it would a file or a folder. `*out`
 * is the rest of the name, or NULL if none match. */
static lr_status match_leading_parts(const char *pattern, const char *name, const char **out)
{
    char *parts = strdup(name);
    char *wanted = strdup(pattern);
    *out = NULL;
    if (parts && wanted) {
        char *rest = parts;
        char *rest_wanted = wanted;
        bool is_same = true;
        while (is_same && rest_wanted && *rest_wanted) {
            const char *part = strsep(&rest, "/");
            const char *part_wanted = strsep(&rest_wanted, "/");
            const bool is_last = !rest_wanted || !*rest_wanted;
            is_same =
                part && (strcmp(part_wanted, part) == 0 || (fnmatch(part_wanted, part, 0) == 0 &&
                                                            !(is_last && lr_is_hidden_name(part))));
        }
        if (is_same)
            *out = rest ? name + (rest - parts) : "";
    }
    const lr_status status = parts && wanted ? LR_OK : LR_NOMEM;
    free(parts);
    free(wanted);
    return status;
}

/* `rest` is the part of an object's name that follows a folder which the address matches. */
static bool is_listed(const lr_file_selection *selection, const char *rest)
{
    for (const char *slash = NULL; (slash = strchr(rest, '/')); rest = slash + 1)
        if (selection->skips_subfolders || lr_is_hidden_name(rest) || !slash[1])
            return false;
    return !lr_is_hidden_name(rest);
}

static lr_status is_wanted(const finder *f, lookup *l, const char *name, bool *out)
{
    const lr_file_selection *selection = f->shared->selection;
    const char *slash = strrchr(name, '/');
    const char *rest = NULL;
    if (!selection->follows_hadoop) {
        *out = matches(l->glob.name, name);
        return LR_OK;
    }
    if (!strstr(l->glob.name, "**"))
        LR_TRY(match_leading_parts(l->glob.name, name, &rest));
    else if (matches(l->glob.name, name))
        rest = slash ? slash + 1 : name;
    l->exists |= rest != NULL;
    *out = rest && !(slash && !slash[1]) && is_listed(selection, rest);
    return LR_OK;
}

static const char *copy_member(lr_arena *arena, const json_t *item, const char *key)
{
    return lr_arena_copy(arena, lr_text_of(lr_json_member_text(item, key)));
}

static lr_status add_object(finder *f, lookup *l, const json_t *item)
{
    const char *name = copy_member(&f->arena, item, "name");
    const char *size = lr_json_member_text(item, "size");
    const char *encoding = lr_json_member_text(item, "contentEncoding");
    const lr_object found = {
        .address = name ? lr_arena_printf(&f->arena, "gs://%s/%s", l->glob.bucket, name) : NULL,
        .name = { l->glob.bucket, name },
        .generation = copy_member(&f->arena, item, "generation"),
        .md5 = copy_member(&f->arena, item, "md5Hash"),
        .size = strtoull(size, NULL, 10),
        .is_gzip_encoded = strcasecmp(encoding, "gzip") == 0,
    };
    if (!found.address || !found.generation || !found.md5)
        return LR_NOMEM;
    bool is_selected = true;
    l->exists = true;
    LR_TRY(lr_selects_path(f->shared->selection, "", name, &is_selected, &f->fault));
    if (!is_selected)
        return LR_OK;
    if (!size[0])
        return lr_fail(&f->fault, LR_IO, "the service gives no size for %s", found.address);
    if (strcasecmp(encoding, "br") == 0 || strcasecmp(encoding, "zstd") == 0 ||
        strcasecmp(encoding, "deflate") == 0)
        return lr_fail(&f->fault, LR_IO,
                       "%s has the content encoding `%s`; lariat unpacks only gzip", found.address,
                       encoding);
    return LR_PUSH(&f->arena, l->found, found);
}

static lr_status get(finder *f, lookup *l)
{
    lr_url_append(lr_rest_url(&f->rest), "/storage/v1/b/", l->glob.bucket);
    lr_url_append(&f->rest.url, "/o/", l->glob.name);
    const lr_status status = lr_rest_call(&f->rest, &(lr_rest_request){ "GET" }, &f->fault);
    if (status == LR_OK)
        return add_object(f, l, f->rest.json);
    return f->rest.status == LR_HTTP_NOT_FOUND ? LR_OK : status;
}

/* Gives LR_FORBIDDEN if the first page is denied. */
static lr_status list(finder *f, lookup *l, const char *prefix)
{
    if (!prefix)
        return LR_NOMEM;
    lr_rest *rest = &f->rest;
    const char *page = "";
    do {
        const bool is_first = !page[0];
        lr_url_append(lr_rest_url(rest), "/storage/v1/b/", l->glob.bucket);
        lr_url_append(&rest->url, "/o?prefix=", prefix);
        if (!is_first)
            lr_url_append(&rest->url, "&pageToken=", page);
        const lr_status status = lr_rest_call(rest, &(lr_rest_request){ "GET" }, &f->fault);
        if (status != LR_OK)
            return is_first && rest->status == LR_HTTP_FORBIDDEN ? LR_FORBIDDEN : status;
        const json_t *items = json_object_get(rest->json, "items");
        for (size_t i = 0; i < json_array_size(items); i++) {
            const json_t *item = json_array_get(items, i);
            bool is_added = false;
            LR_TRY(is_wanted(f, l, lr_json_member_text(item, "name"), &is_added));
            if (is_added)
                LR_TRY(add_object(f, l, item));
        }
        page = lr_json_member_text(rest->json, "nextPageToken");
    } while (page[0]);
    return LR_OK;
}

/* Some tools mark a folder with an empty object of its name. */
static lr_status find_named(finder *f, lookup *l)
{
    const lr_status direct = get(f, l);
    /* An account may have rights to a folder's contents and none to the folder's own name. */
    const bool is_denied = direct == LR_IO && f->rest.status == LR_HTTP_FORBIDDEN;
    if (!is_denied && (direct != LR_OK || (l->found.count > 0 && l->found.items[0].size > 0)))
        return direct;
    const lr_fault denial = f->fault;
    const lr_status listed = list(f, l, lr_arena_printf(&f->arena, "%s/", l->glob.name));
    /* An emulator may have no call that describes one object, and show it only in a listing. */
    if (listed == LR_OK && !l->exists && !f->rest.service->credentials)
        return list(f, l, l->glob.name);
    if (is_denied && (listed == LR_FORBIDDEN || (listed == LR_OK && !l->exists)))
        return lr_fail(&f->fault, LR_IO, "%s", denial.message);
    if (listed != LR_FORBIDDEN)
        return listed;
    return l->exists ? LR_OK
                     : lr_fail(&f->fault, LR_IO,
                               "no object has this name, and it cannot be listed as a folder: %s",
                               f->fault.message);
}

/* What looks like a wildcard may be part of a name. */
static lr_status find_matching(finder *f, lookup *l, lr_text prefix, bool may_be_name)
{
    const lr_status listed = list(f, l, lr_arena_copy(&f->arena, prefix));
    if (listed != LR_FORBIDDEN)
        return listed;
    const lr_fault denial = f->fault;
    if (may_be_name && get(f, l) == LR_OK && l->exists)
        return LR_OK;
    return lr_fail(&f->fault, LR_IO, "%s", denial.message);
}

static lr_status look_up_pattern(finder *f, lookup *l)
{
    const lr_text name = lr_text_of(l->glob.name);
    const lr_text prefix = { name.data, strcspn(name.data, "*?[\\") };
    const bool may_be_name = name.length > 0 && name.data[name.length - 1] != '/';
    const lr_status status = may_be_name && prefix.length == name.length
                                 ? find_named(f, l)
                                 : find_matching(f, l, prefix, may_be_name);
    if (status == LR_IO)
        return lr_fail(&f->fault, LR_IO, "%s: %s", l->address, f->fault.message);
    return status;
}

/* The address is taken apart at its braces, and each pattern is looked up in turn. */
static lr_status look_up(finder *f, lookup *l)
{
    const lr_file_selection *selection = f->shared->selection;
    lr_patterns patterns;
    bool exists = false;
    LR_TRY(lr_expand_braces(selection, &f->arena, l->glob.name, &patterns, &f->fault));
    for (uint32_t i = 0; i < patterns.count; i++) {
        lookup part = { l->address, { l->glob.bucket, patterns.items[i] } };
        LR_TRY(look_up_pattern(f, &part));
        exists |= part.exists;
        for (uint32_t k = 0; k < part.found.count; k++)
            LR_TRY(LR_PUSH(&f->arena, l->found, part.found.items[k]));
    }
    return exists || selection->may_be_missing
               ? LR_OK
               : lr_fail(&f->fault, LR_IO, "no object matches %s", l->address);
}

static void *run_finder(void *argument)
{
    finder *f = argument;
    lookups *shared = f->shared;
    while (f->status == LR_OK && (f->at = atomic_fetch_add(&shared->next, 1)) < shared->count)
        f->status = look_up(f, &shared->items[f->at]);
    shared->next = shared->count; /* after a failure, the others need not go on */
    return NULL;
}

static lr_status copy_object(lr_object object, lr_arena *arena, lr_objects *out)
{
    const char **texts[] = { &object.address, &object.name.name, &object.generation, &object.md5 };
    for (size_t i = 0; i < LR_COUNT(texts); i++)
        if (!(*texts[i] = lr_arena_copy(arena, lr_text_of(*texts[i]))))
            return LR_NOMEM;
    return LR_PUSH(arena, *out, object);
}

/* Reports the first address that failed, so that the message does not depend on timing. */
static lr_status gather(const finder *finders, size_t count, lr_arena *arena, lr_objects *out,
                        lr_fault *fault)
{
    const finder *failed = NULL;
    for (const finder *f = finders; f < finders + count; f++)
        if (f->status != LR_OK && (!failed || f->at < failed->at))
            failed = f;
    if (failed) {
        *fault = failed->fault;
        return failed->status;
    }
    const lookups *all = finders->shared;
    for (const lookup *l = all->items; l < all->items + all->count; l++)
        for (uint32_t i = 0; i < l->found.count; i++)
            LR_TRY(copy_object(l->found.items[i], arena, out));
    return LR_OK;
}

lr_status lr_objects_find(lr_service *service, const char *const *addresses, size_t count,
                          const lr_file_selection *selection, lr_arena *arena, lr_objects *out,
                          lr_fault *fault)
{
    lookups all = { LR_NEW_ARRAY(arena, lookup, count), count, selection };
    if (!all.items)
        return LR_NOMEM;
    for (size_t i = 0; i < count; i++) {
        all.items[i].address = addresses[i];
        LR_TRY(lr_object_name_parse(arena, addresses[i], &all.items[i].glob, fault));
    }
    finder finders[LR_MAX_STORAGE_READERS];
    for (size_t i = 0; i < LR_COUNT(finders); i++)
        finders[i] = (finder){ &all, .rest = { service } };
    /* This thread is the first finder. */
    size_t started = 1;
    while (started < count && started < LR_COUNT(finders) &&
           lr_start_thread(&finders[started].thread, run_finder, &finders[started]) == LR_OK)
        started++;
    (void)run_finder(finders);
    for (size_t i = 1; i < started; i++)
        pthread_join(finders[i].thread, NULL);
    const lr_status status = gather(finders, started, arena, out, fault);
    for (size_t i = 0; i < started; i++) {
        lr_rest_release(&finders[i].rest);
        lr_arena_release(&finders[i].arena);
    }
    return status;
}
