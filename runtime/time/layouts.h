/* Whether text has the shape of a date or a time of day, which need not exist. */
#pragma once

#include "runtime/base/slice.h"

bool lr_looks_like_date(lr_text text);
bool lr_looks_like_time(lr_text text);
bool lr_looks_like_date_or_time(lr_text text);
