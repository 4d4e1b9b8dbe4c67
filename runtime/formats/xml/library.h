/* libxml2, which is loaded on first use. */
#pragma once

#include "runtime/base/library.h"
#include "runtime/data/context.h"

#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <libxml/xpath.h>

#define LR_XML_FUNCTIONS(X)                                                                        \
    X(xmlInitParser)                                                                               \
    X(xmlNewParserCtxt)                                                                            \
    X(xmlCtxtReadIO)                                                                               \
    X(xmlCtxtReadMemory)                                                                           \
    X(xmlStopParser)                                                                               \
    X(xmlByteConsumed)                                                                             \
    X(xmlDictGetUsage)                                                                             \
    X(xmlDictSize)                                                                                 \
    X(xmlFreeDoc)                                                                                  \
    X(xmlFreeParserCtxt)                                                                           \
    X(xmlXPathNewContext)                                                                          \
    X(xmlXPathFreeContext)                                                                         \
    X(xmlXPathOrderDocElems)                                                                       \
    X(xmlXPathEval)                                                                                \
    X(xmlXPathFreeObject)                                                                          \
    X(xmlSetGenericErrorFunc)                                                                      \
    X(xmlSetStructuredErrorFunc)
LR_LIBRARY_DECLARE(lr_libxml2, LR_XML_FUNCTIONS);

/* Loads and initialises the library. Gives NULL, with the context's fault set, if it is absent. */
const lr_libxml2 *lr_libxml2_start(lr_context *cx);
