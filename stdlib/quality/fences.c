/* The `geo:` functions: whether a point is inside the polygons of a GeoJSON text. */
#include "runtime/json/tree.h"
#include "runtime/number/parse.h"
#include "runtime/vm/function.h"

enum { ARG_LATITUDE, ARG_LONGITUDE, ARG_GEOJSON };

typedef struct point {
    double x; /* longitude */
    double y;
} point;

/* The outer ring of a polygon. */
typedef struct ring {
    const struct ring *next;
    const point *points;
    uint32_t count;
} ring;

typedef struct fence {
    const ring *rings;
} fence;

static bool is_array(const lr_json *node, uint32_t minimum)
{
    return node && node->kind == LR_JSON_ARRAY && node->length >= minimum;
}

static bool read_coordinate(const lr_json *node, double *out)
{
    return node->kind == LR_JSON_NUMBER && lr_parse_double(lr_json_chars(node), out);
}

static lr_status add_polygon(lr_context *cx, const lr_json *polygon, fence *out)
{
    if (!is_array(polygon, 1) || !is_array(&polygon->items[0], 0))
        return lr_reject(cx, "a GeoJSON polygon's `coordinates` must be an array of rings");
    const lr_json *outer = &polygon->items[0];
    ring *added = LR_NEW(&cx->arena, ring);
    point *points = LR_NEW_ARRAY(&cx->arena, point, outer->length);
    if (!added || !points)
        return LR_NOMEM;
    for (uint32_t i = 0; i < outer->length; i++) {
        const lr_json *position = &outer->items[i];
        if (!is_array(position, 2) || !read_coordinate(&position->items[0], &points[i].x) ||
            !read_coordinate(&position->items[1], &points[i].y))
            return lr_reject(cx, "a GeoJSON position must be `[longitude, latitude]`");
    }
    const point *last = &points[outer->length > 0 ? outer->length - 1 : 0];
    if (outer->length > 0 && (last->x != points->x || last->y != points->y))
        return lr_reject(cx, "a GeoJSON ring must end at the position where it starts");
    *added = (ring){ .next = out->rings, .points = points, .count = outer->length };
    out->rings = added;
    return LR_OK;
}

static lr_status add_feature(lr_context *cx, const lr_json *feature, fence *out)
{
    const lr_json *geometry = lr_json_get(feature, LR_TEXT("geometry"));
    const lr_json *type = geometry ? lr_json_get(geometry, LR_TEXT("type")) : NULL;
    if (!type || type->kind != LR_JSON_STRING)
        return lr_reject(cx, "a GeoJSON feature needs a `geometry` with a `type`");
    const lr_json *coordinates = lr_json_get(geometry, LR_TEXT("coordinates"));
    if (lr_text_is(lr_json_chars(type), "Polygon"))
        return add_polygon(cx, coordinates, out);
    if (!lr_text_is(lr_json_chars(type), "MultiPolygon") || !is_array(coordinates, 0))
        return lr_reject(cx, "this GeoJSON `%.*s` has no polygons to make a fence of",
                         LR_SHOW(lr_json_chars(type)));
    for (uint32_t i = 0; i < coordinates->length; i++)
        LR_TRY(add_polygon(cx, &coordinates->items[i], out));
    return LR_OK;
}

static lr_status prepare_fence(lr_context *cx, lr_text geojson, int32_t variant,
                               const void **prepared)
{
    (void)variant;
    const lr_json *collection;
    LR_TRY(lr_json_parse(cx, geojson, LR_JSON_LENIENT, &collection));
    const lr_json *features = lr_json_get(collection, LR_TEXT("features"));
    if (!is_array(features, 0))
        return lr_reject(cx, "`%.*s` is not a GeoJSON FeatureCollection", LR_SHOW(geojson));
    fence *made = LR_NEW(&cx->arena, fence);
    if (!made)
        return LR_NOMEM;
    for (uint32_t i = 0; i < features->length; i++)
        LR_TRY(add_feature(cx, &features->items[i], made));
    *prepared = made;
    return LR_OK;
}

/* Counts the edges that pass east of the point: those going north less those going south. */
static bool winds_around(const ring *outline, point p)
{
    int64_t winding = 0;
    for (uint32_t i = 0; i < outline->count; i++) {
        const point a = outline->points[i];
        const point b = outline->points[i + 1 < outline->count ? i + 1 : 0];
        const double side = (b.x - a.x) * (p.y - a.y) - (p.x - a.x) * (b.y - a.y);
        winding += a.y <= p.y && b.y > p.y && side > 0;
        winding -= a.y > p.y && b.y <= p.y && side < 0;
    }
    return winding != 0;
}

static lr_status in_fence(const lr_invocation *in, lr_value *out)
{
    *out = lr_boolean(false);
    for (uint32_t i = 0; i < in->count; i++)
        if (in->args[i].type == LR_NULL)
            return LR_OK;
    const void *prepared = in->prepared;
    if (!prepared)
        LR_TRY(prepare_fence(in->cx, lr_chars(in->args[ARG_GEOJSON]), 0, &prepared));
    const point p = { in->args[ARG_LONGITUDE].real, in->args[ARG_LATITUDE].real };
    for (const ring *outline = ((const fence *)prepared)->rings; outline; outline = outline->next)
        if (winds_around(outline, p))
            *out = lr_boolean(true);
    return LR_OK;
}

#define IN_FENCE(function, what)                                                                   \
    {                                                                                              \
        .name = (function), .params = "double? latitude, double? longitude, string? geojson",      \
        .gives = LR_A(BOOLEAN), .doc = (what),                                                     \
        .example = function "(1, 5, '{\"features\":[{\"geometry\":{\"type\":\"Polygon\","          \
                            "\"coordinates\":[[[0,0],[8,0],[8,4],[0,0]]]}}]}')",                   \
        .result = "true", .prepared_from = ARG_GEOJSON, .prepare = prepare_fence, .run = in_fence  \
    }

const lr_function lr_fence_functions[] = {
    IN_FENCE(
        "geo:InFence",
        "Whether a point is in any polygon of a GeoJSON FeatureCollection. Holes are ignored."),
    IN_FENCE("geo:inFence", "The old name of `geo:InFence`."),
    { 0 },
};
