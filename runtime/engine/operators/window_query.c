#include "runtime/engine/operators/window_query.h"

#include <inttypes.h>

typedef struct builder {
    const lr_window_function_settings *settings;
    lr_window_query *query;
    lr_buffer sql;
} builder;

/* A whole number or a decimal's unscaled value is wide, so that adding to it does not overflow. */
static lr_sql_type number_type(const lr_schema *type)
{
    return type->kind == LR_SCHEMA_FLOAT || type->kind == LR_SCHEMA_DOUBLE ? LR_SQL_REAL
                                                                           : LR_SQL_WIDE;
}

static lr_sql_type operand_type(const lr_window_function *function)
{
    return function->kind >= LR_WINDOW_SUM ? number_type(function->type) : LR_SQL_BYTES;
}

static void put_parameter(builder *self, lr_sql_value value)
{
    self->sql.failed |= LR_PUSH(self->sql.arena, self->query->parameters, value) != LR_OK;
    lr_buffer_printf(&self->sql, "$%" PRIu32, self->query->parameters.count);
}

static void put_bound(builder *self, int64_t offset)
{
    if (offset == 0) {
        lr_buffer_string(&self->sql, "CURRENT ROW");
        return;
    }
    if (lr_is_frame_offset(offset))
        put_parameter(self, lr_sql_integer(offset < 0 ? -offset : offset));
    else
        lr_buffer_string(&self->sql, "UNBOUNDED");
    lr_buffer_string(&self->sql, offset < 0 ? " PRECEDING" : " FOLLOWING");
}

static void put_windows(builder *self)
{
    const lr_window_frame frame = self->settings->frame;
    lr_buffer_string(&self->sql, " WINDOW tied AS (PARTITION BY part ORDER BY place),"
                                 " untied AS (PARTITION BY part ORDER BY place, number),"
                                 " framed AS (PARTITION BY part ORDER BY ");
    const char *order = frame.unit == LR_FRAME_ROWS ? "place, number ROWS" : "place RANGE";
    if (lr_frame_measures_values(frame))
        order = self->settings->order.items[0].is_descending ? "measure DESC NULLS LAST RANGE"
                                                             : "measure ASC NULLS FIRST RANGE";
    lr_buffer_printf(&self->sql, "%s BETWEEN ", order);
    put_bound(self, frame.start);
    lr_buffer_string(&self->sql, " AND ");
    put_bound(self, frame.end);
    lr_buffer_put(&self->sql, ')');
}

static void put_function(builder *self, const lr_window_function *function, const char *operand)
{
    static const struct {
        const char *name;
        const char *window;
    } functions[] = {
        [LR_WINDOW_ROW_NUMBER] = { "row_number", "untied" },
        [LR_WINDOW_RANK] = { "rank", "tied" },
        [LR_WINDOW_DENSE_RANK] = { "dense_rank", "tied" },
        [LR_WINDOW_PERCENT_RANK] = { "percent_rank", "tied" },
        [LR_WINDOW_CUMULATIVE_DISTRIBUTION] = { "cume_dist", "tied" },
        [LR_WINDOW_TILE] = { "ntile", "untied" },
        [LR_WINDOW_LEAD] = { "lead", "untied" },
        [LR_WINDOW_LAG] = { "lag", "untied" },
        [LR_WINDOW_FIRST] = { "first_value", "framed" },
        [LR_WINDOW_LAST] = { "last_value", "framed" },
        [LR_WINDOW_SUM] = { "sum", "framed" },
        [LR_WINDOW_CONTINUOUS_PERCENTILE] = { "quantile_cont", "framed" },
        [LR_WINDOW_DISCRETE_PERCENTILE] = { "quantile_disc", "framed" },
    };
    const lr_window_function_kind kind = function->kind;
    lr_buffer *sql = &self->sql;
    const bool is_first_or_last = kind == LR_WINDOW_FIRST || kind == LR_WINDOW_LAST;
    /* The order of a range must leave ties as they are, so the function has an order of its own. */
    const bool breaks_ties = is_first_or_last && self->settings->frame.unit == LR_FRAME_RANGE;
    /* With such an order, DuckDB 1.5.1 gives a value from outside a frame that has only nulls. */
    const bool needs_guard = breaks_ties && function->skips_nulls;
    if (needs_guard)
        lr_buffer_printf(sql, "CASE WHEN count(%s) OVER framed > 0 THEN ", operand);
    lr_buffer_printf(sql, "%s(%s", functions[kind].name, kind >= LR_WINDOW_LEAD ? operand : "");
    if (kind >= LR_WINDOW_TILE && kind <= LR_WINDOW_LAG) {
        lr_buffer_string(sql, kind == LR_WINDOW_TILE ? "" : ", ");
        put_parameter(self, lr_sql_integer(function->argument));
    } else if (is_first_or_last) {
        lr_buffer_string(sql, breaks_ties ? " ORDER BY place, number" : "");
        lr_buffer_string(sql, function->skips_nulls ? " IGNORE NULLS" : "");
    } else if (kind >= LR_WINDOW_CONTINUOUS_PERCENTILE) {
        lr_buffer_string(sql, ", ");
        put_parameter(self, lr_sql_real(function->fraction));
    }
    lr_buffer_printf(sql, ") OVER %s%s", functions[kind].window, needs_guard ? " END" : "");
}

lr_status lr_window_query_make(lr_arena *arena, const lr_window_function_settings *settings,
                               lr_window_query *out)
{
    const lr_sql_column first_columns[LR_WINDOW_FIRST_OPERAND] = {
        [LR_WINDOW_NUMBER] = { "number", LR_SQL_INTEGER },
        [LR_WINDOW_PARTITION] = { "part", LR_SQL_WIDE },
        [LR_WINDOW_ORDER] = { "place", LR_SQL_BYTES },
        [LR_WINDOW_MEASURE] = { "measure", lr_frame_measures_values(settings->frame)
                                               ? number_type(settings->order.items[0].type)
                                               : LR_SQL_INTEGER },
    };
    *out = (lr_window_query){ 0 };
    for (size_t i = 0; i < LR_COUNT(first_columns); i++)
        LR_TRY(LR_PUSH(arena, out->columns, first_columns[i]));
    builder self = { settings, out, { .arena = arena } };
    for (uint32_t i = 0; i < settings->functions.count; i++) {
        const lr_window_function *function = &settings->functions.items[i];
        const lr_sql_column column = { lr_arena_printf(arena, "operand_%" PRIu32, i),
                                       operand_type(function) };
        LR_TRY(column.name ? LR_PUSH(arena, out->columns, column) : LR_NOMEM);
        lr_buffer_string(&self.sql, i == 0 ? "SELECT " : ", ");
        put_function(&self, function, column.name);
    }
    lr_buffer_string(&self.sql, " FROM " LR_WINDOW_TABLE);
    put_windows(&self);
    lr_buffer_string(&self.sql, " ORDER BY number");
    lr_buffer_put(&self.sql, '\0');
    out->sql = self.sql.data;
    return lr_buffer_status(&self.sql);
}
