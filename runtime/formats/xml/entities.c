#include "runtime/formats/xml/entities.h"

#include "runtime/formats/xml/markup.h"
#include "runtime/formats/xml/sax.h"

/* All the expansions of a file together may be as long as one record, and this many times the
 * file. A record that is rejected counts too, so many small bombs cost no more than one. */
enum { MAX_AMPLIFICATION = 100, MAX_NESTING = 40 };

typedef struct entity {
    lr_text name;
    lr_text replacement; /* `data` is NULL if the entity is external */
} entity;

static lr_hash_key key_of(const lr_xml_entities *entities, lr_text name)
{
    return (lr_hash_key){ lr_hash_text(name, entities->seed), name.length };
}

static const entity *find(const lr_xml_entities *entities, lr_text name)
{
    const lr_hash_key key = key_of(entities, name);
    size_t probes = 0;
    const entity *found = lr_hash_map_next(&entities->by_name, key, &probes);
    while (found && !lr_text_equal(found->name, name))
        found = lr_hash_map_next(&entities->by_name, key, &probes);
    return found;
}

static bool may_hold_elements(const entity *declared)
{
    const lr_text text = declared->replacement;
    return !text.data || memchr(text.data, '<', text.length);
}

bool lr_xml_entity_may_hold_elements(const lr_xml_entities *entities, lr_text name)
{
    const entity *found = find(entities, name);
    return found && may_hold_elements(found);
}

/* ---- Declaring ---- */

/* The first declaration of a name stands, and XML's own five cannot be changed. */
static lr_status declare(void *state, const char *name, lr_text replacement)
{
    lr_xml_entities *entities = state;
    const lr_text text = lr_text_of(name);
    uint32_t ignored = 0;
    if (find(entities, text) || lr_find_choice("lt|gt|amp|apos|quot", name, &ignored))
        return LR_OK;
    entity *added = LR_NEW(&entities->arena, entity);
    if (!added || !(added->name.data = lr_arena_copy(&entities->arena, text)))
        return LR_NOMEM;
    if (replacement.data &&
        !(added->replacement.data = lr_arena_copy(&entities->arena, replacement)))
        return LR_NOMEM;
    added->name.length = text.length;
    added->replacement.length = replacement.length;
    entities->may_hold_elements |= may_hold_elements(added);
    return lr_hash_map_add(&entities->by_name, key_of(entities, text), added);
}

static lr_status pass_root(void *state, const char *name, lr_sax_attributes attributes)
{
    (void)state, (void)name, (void)attributes;
    return LR_OK;
}

lr_status lr_xml_entities_declare(lr_xml_entities *entities, lr_context *cx, lr_text doctype)
{
    static const lr_sax_handlers handlers = { .open = pass_root, .entity = declare };
    lr_buffer document = lr_scratch(cx);
    lr_buffer_text(&document, doctype);
    lr_buffer_string(&document, "<root/>");
    LR_TRY(lr_buffer_status(&document));
    entities->seed = cx->shapes.seed;
    size_t consumed = 0;
    return lr_sax_parse_text(cx, lr_buffer_view(&document), &handlers, entities, &consumed);
}

void lr_xml_entities_release(lr_xml_entities *entities)
{
    lr_arena_release(&entities->arena);
    lr_hash_map_release(&entities->by_name);
    *entities = (lr_xml_entities){ .expanded_bytes = entities->expanded_bytes };
}

/* ---- Expanding ---- */

typedef struct expansion {
    lr_xml_entities *entities;
    lr_context *cx;
    uint64_t file_bytes;
    uint32_t nesting;
    lr_buffer *out;
} expansion;

typedef enum place { IN_TEXT, IN_TAG, IN_ATTRIBUTE_VALUE } place;

/* A quote that an entity brings into an attribute's value does not end it. */
static void copy(const expansion *e, lr_text text, place where)
{
    if (where != IN_ATTRIBUTE_VALUE) {
        lr_buffer_text(e->out, text);
        return;
    }
    for (size_t at = 0; at < text.length; at++) {
        if (text.data[at] == '"' || text.data[at] == '\'')
            lr_buffer_string(e->out, text.data[at] == '"' ? "&quot;" : "&apos;");
        else
            lr_buffer_put(e->out, text.data[at]);
    }
}

static lr_status charge(const expansion *e, const entity *used)
{
    const uint64_t max_bytes = e->cx->limits.record_bytes;
    const uint64_t total = e->entities->expanded_bytes + used->replacement.length;
    const uint64_t proportionate = MAX_AMPLIFICATION * e->file_bytes;
    if (e->nesting == MAX_NESTING)
        return lr_reject_as(e->cx, LR_FAULT_UNREADABLE,
                            "the entity `&%.*s;` refers to itself, or is nested %d deep",
                            LR_SHOW(used->name), MAX_NESTING);
    if (e->out->length + used->replacement.length <= max_bytes &&
        (total <= proportionate || total - proportionate <= max_bytes)) {
        e->entities->expanded_bytes = total;
        return lr_buffer_status(e->out);
    }
    lr_limit_describe(&e->cx->limits, LR_LIMIT_record_bytes, &e->cx->fault);
    return lr_reject_as(e->cx, LR_FAULT_LIMIT, "the XML entities would expand to %s",
                        e->cx->fault.message);
}

static lr_status expand_content(expansion *e, lr_text text);

static lr_status replace_references(expansion *e, lr_text text, place where)
{
    for (const char *mark; (mark = memchr(text.data, '&', text.length));) {
        const size_t before = (size_t)(mark - text.data);
        const lr_text after = lr_text_slice(text, before + 1, text.length);
        lr_text name;
        const bool is_reference = lr_xml_name_at(after, &name) && after.data[name.length] == ';';
        const entity *used = is_reference ? find(e->entities, name) : NULL;
        const bool is_replaced = used && used->replacement.data;
        copy(e, lr_text_slice(text, 0, before + !is_replaced), where);
        text = lr_text_slice(after, is_replaced ? name.length + 1 : 0, after.length);
        if (!is_replaced)
            continue;
        LR_TRY(charge(e, used));
        e->nesting++;
        LR_TRY(where == IN_TEXT ? expand_content(e, used->replacement)
                                : replace_references(e, used->replacement, IN_ATTRIBUTE_VALUE));
        e->nesting--;
    }
    copy(e, text, where);
    return LR_OK;
}

static lr_status expand_content(expansion *e, lr_text text)
{
    for (const char *mark; (mark = memchr(text.data, '<', text.length));) {
        const size_t before = (size_t)(mark - text.data);
        LR_TRY(replace_references(e, lr_text_slice(text, 0, before), IN_TEXT));
        text = lr_text_slice(text, before, text.length);
        lr_markup_opening opening;
        if (!lr_markup_open(text, &opening))
            break;
        size_t end = opening.length;
        (void)lr_markup_close(&(lr_markup){ opening.kind }, text, &end);
        if (opening.kind == LR_MARKUP_START_TAG)
            LR_TRY(replace_references(e, lr_text_slice(text, 0, end), IN_TAG));
        else
            copy(e, lr_text_slice(text, 0, end), IN_TEXT);
        text = lr_text_slice(text, end, text.length);
    }
    return replace_references(e, text, IN_TEXT);
}

lr_status lr_xml_entities_expand(lr_xml_entities *entities, lr_context *cx, lr_text element,
                                 uint64_t file_bytes, lr_buffer *out)
{
    expansion e = { .entities = entities, .cx = cx, .file_bytes = file_bytes, .out = out };
    LR_TRY(expand_content(&e, element));
    return lr_buffer_status(out);
}
