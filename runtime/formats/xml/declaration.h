/* The encoding that an XML file declares for itself. */
#pragma once

#include "runtime/formats/framer.h"

/* Whether the start of a file is too short to show its declaration, or that it has none. */
bool lr_xml_awaits_declaration(lr_text start);

/* Empty if the text starts with no declaration of one, or needs no converting. That includes
 * UTF-16, which the text cannot be if its declaration could be read. */
lr_text lr_xml_declared_encoding(lr_text text);

/* Converts the file from that encoding, unless a mark or the user has named another. */
lr_status lr_follow_xml_declaration(lr_framer *framer, lr_fault *fault);
