/* Finds a setting in its table, and checks a value's range. */
#include "base/settings.h"

#include <inttypes.h>

void cf_settings_init(const struct setting_table *table, void *values)
{
    for (const struct setting *row = table->rows; row->name; row++)
        *(int64_t *)((char *)values + row->offset) = row->initial;
}

static cuflac_status find(const struct setting_table *table, int32_t number,
                          const struct setting **row, struct error *error)
{
    for (*row = table->rows; (*row)->name; ++*row)
        if ((*row)->number == number)
            return CUFLAC_OK;
    return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s has no setting %" PRId32, table->owner, number);
}

cuflac_status cf_settings_set(const struct setting_table *table, void *values, int32_t number,
                              int64_t value, struct error *error)
{
    const struct setting *row;
    TRY(find(table, number, &row, error));
    if (row->min > row->max)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "%s can only be read", row->name);
    if ((value < row->min || value > row->max) && value != row->initial)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT,
                    "%s takes %" PRId64 " to %" PRId64 ", not %" PRId64, row->name, row->min,
                    row->max, value);
    *(int64_t *)((char *)values + row->offset) = value;
    return CUFLAC_OK;
}

cuflac_status cf_settings_get(const struct setting_table *table, const void *values, int32_t number,
                              int64_t *value, struct error *error)
{
    const struct setting *row;
    TRY(find(table, number > 0 ? number & ~CUFLAC_IN_USE : number, &row, error));
    if (!value)
        return FAIL(error, CUFLAC_ERROR_ARGUMENT, "the place for the value is null");
    *value = *(const int64_t *)((const char *)values + row->offset);
    return CUFLAC_OK;
}
