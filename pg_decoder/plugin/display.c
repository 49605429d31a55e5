#include "postgres.h"

#include "display.h"

#include "utils/guc.h"
#include "utils/pg_locale.h"

static bool pinned;

void display_forget_settings(void)
{
    pinned = false;
}

static void pin(const char *name, const char *value)
{
    if (strcmp(GetConfigOption(name, false, false), value) != 0)
        set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, ERROR,
                          false);
}

void display_pin_settings(void)
{
    if (pinned)
        return;
    pin("DateStyle", "ISO, MDY");
    pin("IntervalStyle", "postgres");
    pin("TimeZone", "UTC");
    pin("extra_float_digits", "1");
    pin("bytea_output", "hex");
    pin("quote_all_identifiers", "off");
    pin("search_path", "public");
    pin("lc_monetary", pstrdup(GetConfigOptionResetString("lc_monetary")));
    pinned = true;
}

int display_money_scale(void)
{
    display_pin_settings();
    /* The C locale leaves it out of range, and the server then takes 2. */
    int digits = (unsigned char)PGLC_localeconv()->frac_digits;
    return digits <= 10 ? digits : 2;
}
