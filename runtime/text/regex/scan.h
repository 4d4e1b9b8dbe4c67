/* Many patterns are only a row of classes, each perhaps repeated, with some groups and anchors:
 * `[^0-9]`, `\s+$`, `^(\S+) \[([^]]*)]`. A scan matches such a pattern in one pass, in which each
 * repeat takes all that it can and never gives any back.
 *
 * A backtracking matcher tries that very way first, so a match that the scan finds is the right
 * one, groups and all. When the scan fails, giving characters back might have helped. That cannot
 * be if no repeat shares a character with what may follow it. In any other case the scan is unsure,
 * and PCRE2 decides. */
#pragma once

#include "runtime/text/regex.h"

enum { LR_MAX_SCAN_GROUPS = 31 };

typedef struct lr_scan lr_scan;

/* ---- Building. The translator tells of each part of the pattern in turn. ---- */

typedef struct lr_scan_builder lr_scan_builder;

/* In cx->arena. The other calls take NULL, and then do nothing. */
lr_scan_builder *lr_scan_builder_new(lr_context *cx);

/* A class or a character, as it was translated. Anything else rules a scan out. */
void lr_scan_add_atom(lr_scan_builder *builder, lr_text translated);

/* The same for a quantifier, which applies to the last atom. */
void lr_scan_add_repeat(lr_scan_builder *builder, lr_text translated);

typedef enum lr_scan_anchor {
    LR_ANCHOR_TEXT_START,
    LR_ANCHOR_LAST_LINE_END, /* the end of the text, or a line end that is the last thing in it */
} lr_scan_anchor;

void lr_scan_add_anchor(lr_scan_builder *builder, lr_scan_anchor anchor);

/* Group 0 stands for one that does not capture. */
void lr_scan_open_group(lr_scan_builder *builder, uint32_t group);
void lr_scan_close_group(lr_scan_builder *builder, uint32_t group);

void lr_scan_rule_out(lr_scan_builder *builder);

/* Copies the scan to the arena. `*out` is NULL if the pattern does not suit one. */
lr_status lr_scan_finish(const lr_scan_builder *builder, lr_arena *arena, const lr_scan **out);

/* ---- Matching ---- */

typedef enum lr_scan_result { LR_SCAN_FOUND, LR_SCAN_NOT_FOUND, LR_SCAN_UNSURE } lr_scan_result;

/* Looks for the first match at or after `from`, or for one of the whole text. If there is one,
 * `groups` has the start and the end of each group, from group 0. The time is linear in the length
 * of the text that is passed over or matched. */
lr_scan_result lr_scan_match(const lr_context *cx, const lr_scan *scan, lr_text text, size_t from,
                             bool is_whole, size_t *groups);

/* Replaces every match of a pattern that is one class, alone or with `+`, by a text of at most one
 * byte. `out` needs room for one byte more than the text. Gives the end of the result, or NULL if
 * the pattern is of another kind. */
char *lr_scan_replace_class(const lr_scan *scan, lr_text text, lr_text replacement, char *out);
