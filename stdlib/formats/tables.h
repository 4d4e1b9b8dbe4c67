/* The directives of this family, by file. */
#ifndef LR_STDLIB_FORMATS_TABLES_H
#define LR_STDLIB_FORMATS_TABLES_H

#include "runtime/vm/directive.h"

extern const lr_directive lr_fixed_length_directives[];
extern const lr_directive lr_xml_directives[];
extern const lr_directive lr_log_directives[];
extern const lr_directive lr_hl7_directives[];
extern const lr_directive lr_excel_directives[];
extern const lr_directive lr_csv_writer_directives[];

#endif
