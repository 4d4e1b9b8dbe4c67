/* These splitters cut no records, apart from lines to skip. Each names the next:
 *
 *     lr_start_file ─▶ start_text ─▶ skip_lines ─▶ the splitter of a text format
 *                   ─▶ the splitter of a blob or of a binary format
 *                   ─▶ lr_gather_file, for an archive or a format that needs a file
 *
 * lr_start_file looks at the first bytes. If they are compressed, it starts the decompressor and
 * looks again at what comes out. */
#include "runtime/formats/file_start.h"

#include "runtime/formats/archive.h"
#include "runtime/formats/input_format.h"
#include "runtime/formats/option_check.h"
#include "runtime/formats/readers.h"
#include "runtime/formats/signature.h"
#include "runtime/formats/xml/declaration.h"

#define XML_START LR_TEXT("<?xml ")

/* ---- Text ---- */

static bool follows_hint(const lr_framer *framer)
{
    return framer->format == LR_FROM_LINES && framer->read_options.format == LR_FROM_DEFAULT;
}

static lr_splitter *splitter_for(const lr_framer *framer)
{
    if (lr_is_csv_body(&framer->read_options, framer->format))
        return lr_start_csv;
    if (follows_hint(framer) && framer->read_options.hint.body_is_json)
        return lr_start_json_body;
    if (follows_hint(framer) && framer->read_options.hint.body_is_xml)
        return lr_start_xml_body;
    return lr_format_readers[framer->format].split;
}

static lr_status skip_lines(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)fault;
    lr_splitter *const next = splitter_for(framer);
    const bool skips_header = framer->skips_header && next != lr_start_csv;
    while (framer->next_record + batch->count <= framer->read_options.skip_lines + skips_header) {
        size_t end = 0;
        if (!lr_framer_choose_line_end(framer) || lr_batch_is_full(batch) ||
            !lr_framer_find_line(framer, &end))
            return LR_OK;
        LR_TRY(lr_framer_cut_line(framer, batch, end));
        batch->records[batch->count - 1].early_result = &lr_early_result_filtered;
    }
    framer->split = next;
    return LR_OK;
}

static bool may_become(lr_text start, lr_text mark)
{
    return start.length < mark.length && lr_text_starts_with(mark, start);
}

static bool has_wide_mark(lr_text text)
{
    return lr_text_starts_with(text, LR_TEXT("\xff\xfe")) ||
           lr_text_starts_with(text, LR_TEXT("\xfe\xff"));
}

static bool is_xml(const lr_framer *framer)
{
    return framer->format == LR_FROM_XML ||
           (follows_hint(framer) && framer->read_options.hint.body_is_xml);
}

static bool is_unknown_text(const lr_framer *framer)
{
    return framer->format == LR_FROM_JSONL && framer->named_format == LR_FROM_DEFAULT &&
           framer->read_options.format == LR_FROM_DEFAULT &&
           !framer->read_options.hint.is_declared && framer->read_options.skip_lines == 0;
}

lr_status lr_ask_for_record_element(lr_fault *fault)
{
    return lr_fail(fault, LR_USAGE,
                   "to read XML, name the element that is one record with --record-element NAME, "
                   "or start the recipe with `parse-xml-to-json :body` to take it whole");
}

static lr_status start_text(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    const lr_text text = lr_framer_rest(framer);
    if (has_wide_mark(text))
        return lr_fail(fault, LR_IO,
                       "it is not UTF-8, and starts as UTF-16 does; try --encoding utf-16");
    const lr_text content = lr_text_without_mark(text);
    const bool is_undecided = may_become(text, LR_BYTE_ORDER_MARK) ||
                              (is_unknown_text(framer) && may_become(content, XML_START)) ||
                              (framer->format == LR_FROM_XML && lr_xml_awaits_declaration(text));
    if (is_undecided && !framer->is_complete)
        return LR_OK;
    if (is_unknown_text(framer) && lr_text_starts_with(content, XML_START))
        return lr_ask_for_record_element(fault);
    framer->origin->had_mark = content.length < text.length;
    framer->start = framer->scanned = text.length - content.length;
    const bool has_delimiter =
        !lr_is_delimited(framer->format) && framer->read_options.format == LR_FROM_DEFAULT &&
        framer->format != LR_FROM_XML && framer->read_options.hint.record_delimiter.length > 0;
    framer->split = has_delimiter ? lr_split_at_delimiter : skip_lines;
    return framer->format == LR_FROM_XML ? lr_follow_xml_declaration(framer, fault) : LR_OK;
}

/* Error records are UTF-8 unless a shell has rewritten them, and the encoding is that of the bytes
 * that they hold. */
static lr_status start_converting(lr_framer *framer, lr_fault *fault)
{
    const bool is_wide = has_wide_mark(lr_framer_rest(framer));
    const char *encoding = framer->read_options.encoding;
    if (framer->format == LR_FROM_ERRORS && !is_wide)
        return LR_OK;
    if (!encoding && is_wide && is_xml(framer))
        encoding = "UTF-16";
    return encoding ? lr_unpacker_start_converting(&framer->unpacker, encoding, framer->is_complete,
                                                   &framer->text, fault)
                    : LR_OK;
}

/* ---- The format ---- */

static void set_format(lr_framer *framer, lr_input_format format)
{
    const lr_limits *limits = framer->read_options.limits;
    const bool is_blob = format == LR_FROM_BLOB;
    framer->format = framer->origin->format = format;
    framer->max_bytes = MIN(is_blob ? limits->blob_bytes : limits->record_bytes, UINT32_MAX);
    framer->limit = is_blob ? LR_LIMIT_blob_bytes : LR_LIMIT_record_bytes;
    framer->skips_header = format == LR_FROM_LINES && framer->read_options.hint.skips_header;
}

lr_status lr_framer_take_proof(lr_framer *framer, lr_input_format proven, lr_fault *fault)
{
    if (framer->format == proven || framer->format == LR_FROM_BLOB)
        return LR_OK;
    const bool fits_name =
        framer->named_format == LR_FROM_DEFAULT || framer->named_format == proven;
    const lr_input_format format = lr_choose_file_format(&framer->read_options, proven, true);
    if (!fits_name || (format != proven && format != LR_FROM_BLOB))
        return lr_fail(fault, LR_IO, "it is %s, not %s; use --from %.*s",
                       lr_format_readers[proven].title, lr_format_readers[framer->format].title,
                       LR_SHOW(lr_input_format_name(proven)));
    set_format(framer, format);
    return LR_OK;
}

lr_status lr_framer_check_options(const lr_framer *framer, lr_fault *fault)
{
    if (framer->format == LR_FROM_XML && !framer->read_options.record_element)
        return lr_ask_for_record_element(fault);
    lr_option_check check = { 0 };
    if (!framer->is_one_of_several)
        lr_option_check_add(&check, &framer->read_options, framer->format);
    return lr_option_check_finish(&check, &framer->read_options, fault);
}

static lr_status start_format(lr_framer *framer, lr_fault *fault)
{
    const lr_format_reader *reader = &lr_format_readers[framer->format];
    LR_TRY(lr_framer_check_options(framer, fault));
    if (reader->open || reader->is_binary) {
        framer->split = reader->open ? lr_gather_file : reader->split;
        return LR_OK;
    }
    framer->split = framer->format == LR_FROM_BLOB ? reader->split : start_text;
    return start_converting(framer, fault);
}

/* ---- The first bytes ---- */

/* A blob that was asked for is the file's own bytes, except that gzip has always been unpacked. One
 * that a recipe parses is what the file holds. Either way, the name must promise the packing. */
static bool unpacks_blob(const lr_framer *framer, const lr_signature *named,
                         const lr_signature *found)
{
    const lr_input_hint *hint = &framer->read_options.hint;
    if (!named || !found || (!found->codec && !found->is_zip) || found->is_zip != named->is_zip)
        return false;
    return (named->codec == &lr_gzip && found == named) ||
           (!hint->is_declared &&
            (hint->format == LR_FROM_BLOB || framer->read_options.format == LR_FROM_DEFAULT));
}

/* A name vouches for a signature that is cut short or damaged. */
static bool starts_as_named(const lr_signature *named, lr_text start)
{
    return named && start.length > 0 &&
           (lr_text_starts_with(start, named->magic) || may_become(start, named->magic));
}

/* A server may have unpacked gzip on the way, and JSON Lines has been read under any name. */
static bool belies_name(const lr_framer *framer, const lr_signature *named, lr_text start)
{
    return named && named->codec != &lr_gzip && start.length > 0 && start.data[0] != '{' &&
           framer->read_options.format == LR_FROM_DEFAULT &&
           framer->read_options.hint.format == LR_FROM_DEFAULT && framer->format != LR_FROM_BLOB;
}

static lr_status refuse(const lr_signature *found, lr_fault *fault)
{
    if (found->codec)
        return lr_fail(fault, LR_IO,
                       "it is compressed twice, the first time with %s; unpack it first",
                       found->title);
    return lr_fail(fault, LR_IO, "it is %s, which lariat does not read; %s", found->title,
                   found->way_out ? found->way_out : "--from blob gives its bytes as `body`");
}

static lr_status follow_signature(lr_framer *framer, const lr_signature *found, lr_fault *fault)
{
    if (found->codec && !framer->unpacker.decompressor) {
        framer->is_complete = false;
        return lr_unpacker_start_decompressing(&framer->unpacker, found->codec, &framer->text,
                                               fault);
    }
    const bool is_workbook = framer->format == LR_FROM_XLSX &&
                             framer->named_format == LR_FROM_XLSX &&
                             !lr_has_extension(lr_text_of(framer->origin->name), ".zip");
    if (found->is_zip && !is_workbook) {
        framer->file.may_be_archive = true;
        framer->split = lr_gather_file;
        return LR_OK;
    }
    if (found->format != LR_FROM_DEFAULT)
        LR_TRY(lr_framer_take_proof(framer, found->format, fault));
    else if (!found->is_zip && !(found->is_compound && framer->format == LR_FROM_XLSX))
        return refuse(found, fault);
    return start_format(framer, fault);
}

lr_status lr_start_file(lr_framer *framer, lr_batch *batch, lr_fault *fault)
{
    (void)batch;
    const lr_text start = lr_framer_rest(framer);
    const lr_signature *found = NULL;
    if (!lr_find_signature(start, framer->is_complete, &found))
        return LR_OK;
    const lr_signature *named =
        framer->unpacker.decompressor ? NULL : lr_packing_named(lr_text_of(framer->origin->name));
    if (!found && starts_as_named(named, start))
        found = named;
    set_format(framer, lr_choose_file_format(&framer->read_options, framer->named_format, false));
    if (found && (framer->format != LR_FROM_BLOB || unpacks_blob(framer, named, found)))
        return follow_signature(framer, found, fault);
    if (belies_name(framer, named, start))
        return lr_fail(fault, LR_IO,
                       "it is named as %s but does not start as that does, so it may be damaged; "
                       "give --from to read it as it is",
                       named->title);
    return start_format(framer, fault);
}
