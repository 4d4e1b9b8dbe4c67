/* Results as JUnit XML, which CI systems read. */
#pragma once

#include "tools/test/suite.h"

#define LR_JUNIT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
#define LR_JUNIT_END "</testsuites>\n"

void lr_junit_suite(const lr_suite *suite, lr_buffer *out);

/* For a file whose cases could not be run. */
void lr_junit_error(const char *path, lr_buffer *out);
