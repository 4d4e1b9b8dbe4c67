#include "runtime/connectors/kafka/library.h"

LR_LIBRARY_DEFINE(lr_rdkafka, LR_RDKAFKA_FUNCTIONS, LR_SONAME_LIBRDKAFKA)
