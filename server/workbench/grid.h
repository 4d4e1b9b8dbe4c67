/* Rows as the workbench shows them: the columns of them all, and the first rows as text. */
#pragma once

#include "runtime/formats/encoder.h"

#include <jansson.h>

typedef struct lr_grid lr_grid;

lr_grid *lr_grid_new(void);
void lr_grid_free(lr_grid *grid);

/* Adds one row as this encoder wrote it. */
extern const lr_encoder lr_grid_encoder;
lr_status lr_grid_add(lr_grid *grid, lr_text row);

/* Sets `columns`, `rows` and `more_columns`. */
lr_status lr_grid_describe(const lr_grid *grid, json_t *reply);

/* Valid UTF-8 as a JSON string, which ends in an ellipsis if the text is too long to show. */
json_t *lr_grid_text(lr_text text);
