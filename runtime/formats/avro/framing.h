/* Reading an Avro container file as one record for each datum. */
#pragma once

#include "runtime/formats/splitter.h"

lr_splitter lr_start_avro;
