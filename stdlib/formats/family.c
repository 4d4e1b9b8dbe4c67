#include "stdlib/formats/tables.h"
#include "stdlib/registry.h"

static const lr_directive *const directives[] = {
    lr_fixed_length_directives,
    lr_xml_directives,
    lr_log_directives,
    lr_hl7_directives,
    lr_excel_directives,
    lr_csv_writer_directives,
    NULL,
};

const lr_family lr_formats_family = { .title = "XML, logs, Excel and other formats",
                                      .directives = directives };
