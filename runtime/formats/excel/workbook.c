#include "runtime/formats/excel/workbook.h"

#include "runtime/base/hash_map.h"
#include "runtime/base/vector.h"
#include "runtime/data/name_list.h"
#include "runtime/formats/excel/part.h"
#include "runtime/number/parse.h"

/* What is kept of a relationship, a sheet or a style is charged to the step budget. */
enum { STEPS_PER_ITEM = 32 };

/* ---- Relationships, by which parts point to one another ---- */

typedef struct relationship {
    lr_text id;
    const char *type; /* the last step of its address: "styles" */
    const char *path;
} relationship;

typedef struct relationships {
    lr_text folder; /* of the part that has them, with its slash */
    LR_VECTOR(relationship) list;
} relationships;

static const char *last_step(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *resolve_path(lr_arena *arena, lr_text folder, const char *target)
{
    if (target[0] == '/')
        return target + 1;
    for (; target[0] == '.' && strchr(target, '/'); target = strchr(target, '/') + 1) {
        if (target[1] == '.' && folder.length > 0) {
            const char *slash = memrchr(folder.data, '/', folder.length - 1);
            folder.length = slash ? (size_t)(slash + 1 - folder.data) : 0;
        }
    }
    return lr_arena_printf(arena, "%.*s%s", (int)folder.length, folder.data, target);
}

static lr_status read_relationship(void *state, lr_part *part, const lr_tag *tag)
{
    relationships *found = state;
    lr_context *cx = part->cx;
    if (!lr_tag_starts(tag, "Relationship"))
        return LR_OK;
    lr_text id;
    lr_text type;
    lr_text target;
    LR_TRY(lr_spend(cx, STEPS_PER_ITEM + found->folder.length));
    LR_TRY(lr_tag_text(cx, tag, "Id", &id));
    LR_TRY(lr_tag_text(cx, tag, "Type", &type));
    LR_TRY(lr_tag_text(cx, tag, "Target", &target));
    const char *path = resolve_path(&cx->arena, found->folder, target.data);
    return path ? LR_PUSH(&cx->arena, found->list, (relationship){ id, last_step(type.data), path })
                : LR_NOMEM;
}

/* Of a part, or with an empty path, of the package. */
static lr_status read_relationships(lr_package *package, const char *path, relationships *out)
{
    const char *file = last_step(path);
    *out = (relationships){ { path, (size_t)(file - path) } };
    const char *list = lr_arena_printf(&package->cx->arena, "%.*s_rels/%s.rels",
                                       (int)out->folder.length, path, file);
    if (!list)
        return LR_NOMEM;
    return lr_package_has(package, list)
               ? lr_part_read(package, list, false, read_relationship, out)
               : LR_OK;
}

/* NULL if there is no part of that type. Some writers point to parts that they leave out. */
static const char *find_part(const lr_package *package, const relationships *parts,
                             const char *type)
{
    for (uint32_t i = 0; i < parts->list.count; i++) {
        const relationship *part = &parts->list.items[i];
        if (strcmp(part->type, type) == 0)
            return lr_package_has(package, part->path) ? part->path : NULL;
    }
    return NULL;
}

/* ---- Styles ---- */

typedef struct styles_reader {
    lr_arena *arena;
    lr_hash_map formats; /* by id: an lr_cell_format, or `no_date` */
    LR_VECTOR(const lr_cell_format *) styles;
    bool is_in_formats;
    bool is_in_cell_styles;
} styles_reader;

static lr_cell_format no_date;

static lr_status add_format(styles_reader *reader, lr_hash_key id, const char *code)
{
    lr_cell_format *format = &no_date;
    lr_cell_format found;
    if (code && lr_cell_format_parse(code, &found)) {
        found.code = lr_arena_copy(reader->arena, lr_text_of(code));
        format = LR_NEW(reader->arena, lr_cell_format);
        if (!format || !found.code)
            return LR_NOMEM;
        *format = found;
    }
    const void *earlier = lr_hash_map_get(&reader->formats, id);
    if (earlier)
        lr_hash_map_remove(&reader->formats, id, earlier);
    return lr_hash_map_add(&reader->formats, id, format);
}

static lr_status add_style(styles_reader *reader, lr_hash_key id)
{
    if (!lr_hash_map_get(&reader->formats, id))
        LR_TRY(add_format(reader, id, lr_built_in_date_format(id.first)));
    const lr_cell_format *format = lr_hash_map_get(&reader->formats, id);
    return LR_PUSH(reader->arena, reader->styles, format == &no_date ? NULL : format);
}

/* Named styles and conditional formats use the same tags, in other lists. */
static lr_status read_style(void *state, lr_part *part, const lr_tag *tag)
{
    styles_reader *reader = state;
    if (lr_text_is(tag->name, "numFmts"))
        reader->is_in_formats = tag->kind == LR_TAG_OPEN;
    if (lr_text_is(tag->name, "cellXfs"))
        reader->is_in_cell_styles = tag->kind == LR_TAG_OPEN;
    const bool is_format = reader->is_in_formats && lr_tag_starts(tag, "numFmt");
    if (!is_format && !(reader->is_in_cell_styles && lr_tag_starts(tag, "xf")))
        return LR_OK;
    LR_TRY(lr_spend(part->cx, STEPS_PER_ITEM));
    int64_t number = 0;
    const lr_hash_key id = { lr_parse_long(lr_tag_attribute(tag, "numFmtId"), &number)
                                 ? (uint64_t)number
                                 : 0 };
    if (!is_format)
        return add_style(reader, id);
    lr_text code;
    LR_TRY(lr_tag_text(part->cx, tag, "formatCode", &code));
    return add_format(reader, id, code.data);
}

static lr_status read_styles(lr_package *package, const char *path, lr_arena *arena,
                             lr_workbook *book)
{
    styles_reader reader = { arena };
    const lr_status status = path ? lr_part_read(package, path, false, read_style, &reader) : LR_OK;
    lr_hash_map_release(&reader.formats);
    book->date_formats = reader.styles.items;
    book->style_count = reader.styles.count;
    return status;
}

/* ---- Sheets ---- */

typedef struct sheet {
    lr_text name;
    lr_text id;
    bool is_hidden;
} sheet;

typedef struct sheet_list {
    LR_VECTOR(sheet) sheets;
    bool counts_from_1904;
} sheet_list;

static lr_status read_sheet(void *state, lr_part *part, const lr_tag *tag)
{
    sheet_list *list = state;
    lr_context *cx = part->cx;
    if (lr_tag_starts(tag, "workbookPr")) {
        const lr_text flag = lr_tag_attribute(tag, "date1904");
        list->counts_from_1904 |= lr_text_is(flag, "1") || lr_text_is(flag, "true");
    }
    if (!lr_tag_starts(tag, "sheet"))
        return LR_OK;
    const lr_text shown = lr_tag_attribute(tag, "state");
    sheet found = { .is_hidden = shown.length > 0 && !lr_text_is(shown, "visible") };
    LR_TRY(lr_spend(cx, STEPS_PER_ITEM));
    LR_TRY(lr_tag_text(cx, tag, "name", &found.name));
    LR_TRY(lr_tag_text(cx, tag, "id", &found.id));
    return LR_PUSH(&cx->arena, list->sheets, found);
}

static const relationship *part_of(const relationships *parts, const sheet *wanted)
{
    for (uint32_t i = 0; i < parts->list.count; i++)
        if (lr_text_equal(parts->list.items[i].id, wanted->id))
            return &parts->list.items[i];
    return NULL;
}

static bool is_chart(const relationship *part)
{
    return part && strcmp(part->type, "chartsheet") == 0;
}

/* Gives NULL if there is none such. */
static lr_status choose_sheet(lr_context *cx, const sheet_list *list, const relationships *parts,
                              lr_sheet_choice choice, const sheet **out)
{
    const bool is_default = choice.name.length == 0 && choice.position.length == 0;
    for (uint32_t i = 0; i < list->sheets.count; i++) {
        const sheet *tried = *out = &list->sheets.items[i];
        LR_TRY(lr_spend(cx, is_default ? parts->list.count / STEPS_PER_ITEM : 0));
        if (is_default ? !tried->is_hidden && !is_chart(part_of(parts, tried))
                       : lr_text_equal_ignoring_case(tried->name, choice.name))
            return LR_OK;
    }
    int64_t position = 0;
    const bool has_position = is_default || lr_parse_long(choice.position, &position);
    *out = has_position && (uint64_t)position < list->sheets.count ? &list->sheets.items[position]
                                                                   : NULL;
    return LR_OK;
}

static const char *list_names(lr_arena *arena, const sheet_list *list)
{
    lr_buffer names = { .arena = arena };
    for (uint32_t i = 0; i < list->sheets.count && names.length < LR_FAULT_SIZE; i++)
        lr_buffer_printf(&names, "%s`%.*s`", i > 0 ? ", " : "",
                         LR_SHOW(list->sheets.items[i].name));
    return names.failed ? NULL : lr_arena_copy(arena, lr_buffer_view(&names));
}

static lr_status find_sheet(lr_package *package, const char *path, const relationships *parts,
                            lr_sheet_choice choice, lr_arena *arena, lr_workbook *book)
{
    lr_context *cx = package->cx;
    sheet_list list = { 0 };
    const sheet *chosen = NULL;
    LR_TRY(lr_part_read(package, path, false, read_sheet, &list));
    if (list.sheets.count == 0)
        return lr_reject(cx, "this zip file holds no workbook, but %s", path);
    book->counts_from_1904 = list.counts_from_1904;
    book->sheet_count = list.sheets.count;
    book->sheet_names = list_names(arena, &list);
    LR_TRY(book->sheet_names ? choose_sheet(cx, &list, parts, choice, &chosen) : LR_NOMEM);
    if (!chosen)
        return lr_fail(&cx->fault, LR_NOT_FOUND,
                       "the workbook has no sheet `%.*s`; counting from 0, it has %s",
                       LR_SHOW(choice.name.length > 0 ? choice.name : choice.position),
                       book->sheet_names);
    const relationship *part = part_of(parts, chosen);
    if (!part || is_chart(part))
        return lr_fail(
            &cx->fault, LR_NOT_FOUND, "sheet `%.*s` %s; counting from 0, the workbook has %s",
            LR_SHOW(chosen->name), part ? "is a chart" : "is missing", book->sheet_names);
    book->sheet_name = (lr_text){ lr_arena_copy(arena, chosen->name), chosen->name.length };
    book->sheet_path = lr_arena_copy(arena, lr_text_of(part->path));
    return book->sheet_name.data && book->sheet_path ? LR_OK : LR_NOMEM;
}

/* ---- The workbook ---- */

static lr_status find_workbook(lr_package *package, const char **out)
{
    lr_context *cx = package->cx;
    relationships parts;
    LR_TRY(read_relationships(package, "", &parts));
    *out = find_part(package, &parts, "officeDocument");
    if (!*out && lr_package_has(package, "content.xml"))
        return lr_reject(cx, "this is an OpenDocument file, such as .ods; save it as .xlsx");
    if (!*out)
        return lr_reject(cx, "this zip file holds no workbook");
    const char *extension = strrchr(*out, '.');
    if (extension && strcasecmp(extension, ".bin") == 0)
        return lr_reject(cx, "this is a binary workbook (.xlsb); save it as .xlsx");
    return LR_OK;
}

lr_status lr_workbook_read(lr_package *package, lr_sheet_choice choice, lr_arena *arena,
                           lr_workbook *out)
{
    *out = (lr_workbook){ 0 };
    const char *path = NULL;
    relationships parts;
    LR_TRY(find_workbook(package, &path));
    LR_TRY(read_relationships(package, path, &parts));
    LR_TRY(find_sheet(package, path, &parts, choice, arena, out));
    LR_TRY(read_styles(package, find_part(package, &parts, "styles"), arena, out));
    return lr_shared_strings_read(package, find_part(package, &parts, "sharedStrings"), arena,
                                  &out->strings);
}
