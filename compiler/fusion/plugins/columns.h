/* Reading the fields that a plugin gives to its operator. */
#pragma once

#include "compiler/fusion/plugin.h"
#include "runtime/engine/operators/columns.h"

/* Appends the names between a property's commas, and refuses any that the input's schema lacks. */
lr_status lr_property_columns(lr_lowering *l, const char *property, lr_column_list *out);
