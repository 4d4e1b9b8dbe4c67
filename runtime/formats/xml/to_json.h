/* XML as JSON, by the rules of the org.json library. */
#pragma once

#include "runtime/json/tree.h"

/* Gives an object with a member for each root element. Attributes become members, repeated elements
 * an array, and text beside them `content`. Numbers, booleans and null lose their quotes unless
 * `keeps_strings`. */
lr_status lr_xml_to_json(lr_context *cx, lr_text text, bool keeps_strings, lr_json *out);
