/* Which versions of a program are kept, oldest first, and which is current:
 * {"version": 2, "versions": [{"version": 1, "sha256": ..., "defines": [...], ...}, ...]}.
 * NULL stands for a program without any. */
#pragma once

#include "server/version.h"

/* Each gives 0 or NULL if there is none. */
uint64_t lr_manifest_current(const json_t *manifest);
uint64_t lr_manifest_previous(const json_t *manifest);
const json_t *lr_manifest_find(const json_t *manifest, uint64_t version);

bool lr_version_is(const json_t *version, const lr_upload *upload);

/* Each gives a new manifest, or NULL. Adding may leave the oldest version out. */
json_t *lr_manifest_add(const json_t *manifest, const lr_upload *upload, const char *kind);
json_t *lr_manifest_choose(const json_t *manifest, uint64_t version);
