/* spatial.c: tests of a point that is written as "x,y", with any number of coordinates.
 *
 * As in Druid, coordinates are floats, a border counts as inside, and text that is no point is outside. */
#include <math.h>

#include "common/base/text/number.h"
#include "common/expr/expr.h"
#include "common/expr/map.h"

enum { MOST_COORDINATES = 16 };
#define EARTH_RADIUS_METERS 6371000.0

/* A call's literals. */
typedef struct {
    const double *numbers;
    size_t count;
} Shape;

typedef struct {
    double at[MOST_COORDINATES];
    size_t count; /* 0 if the text is no point */
} Point;

static ALWAYS_INLINE void point_parse(Text text, Point *point) {
    point->count = 0;
    for (size_t start = 0, end; start <= text.size; start = end + 1) {
        for (end = start; end < text.size && text.data[end] != ',';)
            end++;
        size_t last = end;
        while (start < last && text.data[start] == ' ')
            start++;
        while (start < last && text.data[last - 1] == ' ')
            last--;
        double value;
        if (point->count == MOST_COORDINATES || !double_parse(text_between(text, start, last), &value)) {
            point->count = 0;
            return;
        }
        point->at[point->count++] = (float)value;
    }
}

static Status prepare_shape(const Expr *call, Arena *arena, const void **out, Error *error G_GNUC_UNUSED) {
    double *numbers = arena_array(arena, double, call->arg_count);
    for (size_t i = 1; i < call->arg_count; i++)
        numbers[i - 1] = (float)call->args[i]->value.as_double;
    *out = arena_copy(arena, &(Shape){numbers, call->arg_count - 1}, sizeof(Shape));
    return STATUS_OK;
}

static ALWAYS_INLINE Status map_points(const Call *call, Vector *out,
                                       bool (*holds)(const Shape *shape, const Point *point)) {
    for (size_t row = 0; row < call->count; row++) {
        Point point;
        point_parse(call->args[0].texts[row], &point);
        out->longs[row] = holds(call->prepared, &point);
    }
    return STATUS_OK;
}

/* The lowest and the highest value of each coordinate in turn. */
static bool box_holds(const Shape *box, const Point *point) {
    bool holds = point->count >= box->count / 2;
    for (size_t i = 0; holds && i < box->count / 2; i++)
        holds = box->numbers[2 * i] <= point->at[i] && point->at[i] <= box->numbers[2 * i + 1];
    return holds;
}

/* The radius, then the centre. */
static bool ball_holds(const Shape *ball, const Point *point) {
    if (point->count < ball->count - 1)
        return false;
    double squares = 0;
    for (size_t i = 1; i < ball->count; i++)
        squares += (point->at[i - 1] - ball->numbers[i]) * (point->at[i - 1] - ball->numbers[i]);
    return squares <= ball->numbers[0] * ball->numbers[0];
}

static double haversine(double degrees) {
    double sine = sin(degrees * (G_PI / 360));
    return sine * sine;
}

/* Meters along the ground, then the centre's latitude and longitude. */
static bool cap_holds(const Shape *cap, const Point *point) {
    const double *centre = cap->numbers + 1, angle = cap->numbers[0] / EARTH_RADIUS_METERS;
    if (point->count < 2 || fabs(point->at[0] - centre[0]) * (G_PI / 180) > angle)
        return false;
    double share = haversine(point->at[0] - centre[0]) + haversine(point->at[1] - centre[1]) *
                                                             cos(point->at[0] * (G_PI / 180)) *
                                                             cos(centre[0] * (G_PI / 180));
    return 2 * asin(sqrt(CLAMP(share, 0, 1))) <= angle;
}

/* The x and y of each corner. A point is inside if a ray from it crosses the border an odd number of times.
 */
static bool polygon_holds(const Shape *polygon, const Point *point) {
    bool inside = false;
    const double *to = polygon->numbers, *end = to + polygon->count;
    for (const double *from = end - 2; point->count >= 2 && to < end; from = to, to += 2) {
        double x = point->at[0], y = point->at[1];
        if (y < MIN(from[1], to[1]) || y > MAX(from[1], to[1]))
            continue;
        double side = (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
        if (side == 0 && x >= MIN(from[0], to[0]) && x <= MAX(from[0], to[0]))
            return true;
        inside ^= (from[1] > y) != (to[1] > y) && (side > 0) == (to[1] > from[1]);
    }
    return inside;
}

KERNEL(point_in_box) { return map_points(call, out, box_holds); }
KERNEL(point_in_ball) { return map_points(call, out, ball_holds); }
KERNEL(point_in_cap) { return map_points(call, out, cap_holds); }
KERNEL(point_in_polygon) { return map_points(call, out, polygon_holds); }

#define NUMBER (ARG_DOUBLE | ARG_LITERAL)
#define TEST(name) .run = (name), .prepare = prepare_shape, .predicate = true

const ScalarFunction spatial_functions[] = {
    {{"point_in_box", {ARG_STRING, NUMBER, NUMBER}, .repeated = 2}, TEST(point_in_box)},
    {{"point_in_ball", {ARG_STRING, NUMBER, NUMBER}, .repeated = 1}, TEST(point_in_ball)},
    {{"point_in_cap", {ARG_STRING, NUMBER, NUMBER, NUMBER}}, TEST(point_in_cap)},
    {{"point_in_polygon", {ARG_STRING, NUMBER, NUMBER}, .repeated = 2}, TEST(point_in_polygon)},
    {{0}},
};
