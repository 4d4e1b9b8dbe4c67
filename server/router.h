/* From a method and a path to an endpoint. */
#pragma once

#include "server/request.h"

/* The tables end with NULL. Gives NULL if no endpoint has the request's method and path. */
const lr_http_route *lr_find_endpoint(const lr_http_route *const *tables,
                                      const lr_request *request);

/* Gives the request its endpoint and name, or refuses it. */
bool lr_route_request(const lr_http_route *const *tables, const lr_http_route *found,
                      lr_request *request);

/* Whether a program or a pipeline may be called this. Such a name is safe as that of a file. */
bool lr_is_good_name(lr_text name);
