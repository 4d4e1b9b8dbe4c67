/* Reading a file of XML as one record for each element of a name. */
#pragma once

#include "runtime/formats/splitter.h"

lr_splitter lr_start_xml;
