#include "core/type_converters.h"

#include "core/settings.h"

#include <ctype.h>
#include <strings.h>

typedef enum Class { CLASS_TINYINT, CLASS_ZERO_DATE, CLASS_JDBC_SINK, CLASS_COUNT } Class;

static const struct {
    const char *name;
    const char *property;
    const char *example;
    ColumnType type;
} DATE_KINDS[] = {
    {"DATE", "fallback.date", "1970-01-01", COLUMN_DATE},
    {"DATETIME", "fallback.datetime", "1970-01-01 00:00:00", COLUMN_TIMESTAMP},
    {"TIMESTAMP", "fallback.timestamp", "1970-01-01T00:00:00Z", COLUMN_ZONED_TIMESTAMP},
};

typedef struct TypeConverter {
    const char *name;
    Class kind;
    PatternList selector; /* an empty one selects all */

    bool checks_length;

    bool is_target[COUNT_OF(DATE_KINDS)];
    Cell fallbacks[COUNT_OF(DATE_KINDS)];
    Properties column_fallbacks;

    PatternList booleans;
    PatternList reals;
    PatternList strings;
    bool real_is_double;
} TypeConverter;

/* Moves past a text of this form, in which 0 is any digit, and adds its numbers to `parts`. */
static bool take_form(const char **text, const char *form, int64_t *parts)
{
    for (size_t i = 0; form[i]; i++)
        if (form[i] == '0' ? !isdigit((unsigned char)(*text)[i]) : (*text)[i] != form[i])
            return false;
    for (size_t i = 0; form[i]; i++) {
        if (form[i] == '0')
            *parts = *parts * 10 + ((*text)[i] - '0');
        parts += form[i] == '0' && form[i + 1] != '0';
    }
    *text += strlen(form);
    return true;
}

static int32_t take_micros(const char **text)
{
    int32_t micros = 0;
    if (**text == '.')
        for (int32_t unit = 100000; isdigit((unsigned char)*++*text); unit /= 10)
            micros += (**text - '0') * unit;
    return micros;
}

static bool parse_fallback(const char *text, ColumnType type, Cell *cell)
{
    enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, ZONE_HOUR, ZONE_MINUTE, PART_COUNT };
    int64_t parts[PART_COUNT] = {0};
    int32_t micros = 0;
    int sign = 0;
    *cell = cell_of_state(CELL_NULL);
    if (!*text || strcasecmp(text, "NULL") == 0)
        return true;
    bool fits = take_form(&text, "0000-00-00", parts) &&
                (type == COLUMN_DATE ||
                 take_form(&text, type == COLUMN_TIMESTAMP ? " 00:00:00" : "T00:00", &parts[HOUR]));
    if (fits && type == COLUMN_ZONED_TIMESTAMP) {
        micros = take_form(&text, ":00", &parts[SECOND]) ? take_micros(&text) : 0;
        sign = *text == '-' ? -1 : 1;
        fits = take_form(&text, "Z", parts) ||
               take_form(&text, sign < 0 ? "-00:00" : "+00:00", &parts[ZONE_HOUR]);
    }
    if (!fits || *text || parts[MONTH] < 1 || parts[MONTH] > 12 || parts[DAY] < 1 ||
        parts[HOUR] > 23 || parts[MINUTE] > 59 || parts[SECOND] > 59)
        return false;
    int64_t days = calendar_days((Date){parts[YEAR], (uint32_t)parts[MONTH], (uint32_t)parts[DAY]});
    int64_t minutes =
        parts[HOUR] * 60 + parts[MINUTE] - sign * (parts[ZONE_HOUR] * 60 + parts[ZONE_MINUTE]);
    *cell =
        type == COLUMN_DATE
            ? cell_of_integer(days)
            : (Cell){.instant = {days * SECONDS_PER_DAY + minutes * 60 + parts[SECOND], micros}};
    return calendar_date(days).day == parts[DAY];
}

static bool read_fallback(const char *property, const char *text, size_t kind, Cell *cell,
                          Error *error)
{
    if (parse_fallback(text, DATE_KINDS[kind].type, cell))
        return true;
    error_add(error, ERROR_CONFIG, "%s: \"%s\" is neither NULL nor a %s such as %s.", property,
              text, DATE_KINDS[kind].name, DATE_KINDS[kind].example);
    return false;
}

/* Its value is empty where it is not given. */
static Property take(Settings *settings, const char *option)
{
    return (Property){setting_name(settings, option), setting_text(settings, option, ""), 0};
}

static void take_patterns(Settings *settings, const char *option, PatternList *patterns)
{
    Property property = take(settings, option);
    patterns_compile(settings->arena, property.name, property.value, true, patterns,
                     settings->error);
}

static void take_targets(Settings *settings, TypeConverter *converter)
{
    Property targets = take(settings, "target.types");
    size_t count;
    const char **names = text_split_list(
        settings->arena, *targets.value ? targets.value : "DATE,DATETIME,TIMESTAMP", &count);
    for (size_t i = 0; i < count; i++) {
        size_t kind = 0;
        while (kind < COUNT_OF(DATE_KINDS) && strcasecmp(names[i], DATE_KINDS[kind].name) != 0)
            kind++;
        if (kind < COUNT_OF(DATE_KINDS))
            converter->is_target[kind] = true;
        else
            error_add(settings->error, ERROR_CONFIG,
                      "%s: \"%s\" is not one of: DATE DATETIME TIMESTAMP", targets.name, names[i]);
    }
}

static void take_fallbacks(Settings *settings, TypeConverter *converter)
{
    for (size_t kind = 0; kind < COUNT_OF(DATE_KINDS); kind++) {
        Property property = take(settings, DATE_KINDS[kind].property);
        read_fallback(property.name, property.value, kind, &converter->fallbacks[kind],
                      settings->error);
    }
    const char *prefix = arena_format(settings->arena, "%s.column.", settings->prefix);
    for (size_t i = 0; i < settings->given->count; i++) {
        const char *name = settings->given->items[i].name;
        if (!settings->is_taken[i] && text_starts_with_any_case(name, prefix) &&
            strcasecmp(strrchr(name, '.'), ".fallback") == 0)
            properties_add(settings->arena, &converter->column_fallbacks,
                           take(settings, name + strlen(settings->prefix) + 1));
    }
}

/* CLASS_COUNT for a class that is not built in. */
static Class class_named(const char *name)
{
    static const char *const packages[] = {"io.debezium.connector.binlog.converters.",
                                           "io.debezium.connector.mysql.converters."};
    static const char *const classes[] = {
        "TinyIntOneToBooleanConverter", "ZeroDateFallbackConverter", "JdbcSinkDataTypesConverter"};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        name += text_starts_with_any_case(name, packages[i]) ? strlen(packages[i]) : 0;
    Class found = 0;
    while (found < CLASS_COUNT && strcasecmp(name, classes[found]) != 0)
        found++;
    return found;
}

static void parse_converter(Settings *settings, TypeConverter *converter)
{
    Property type = take(settings, "type");
    *converter = (TypeConverter){.name = settings->prefix, .kind = class_named(type.value)};
    switch (converter->kind) {
    case CLASS_TINYINT:
        take_patterns(settings, "selector", &converter->selector);
        converter->checks_length = setting_switch(settings, "length.checker", true);
        break;
    case CLASS_ZERO_DATE:
        take_patterns(settings, "selector", &converter->selector);
        take_targets(settings, converter);
        take_fallbacks(settings, converter);
        break;
    case CLASS_JDBC_SINK:
        take_patterns(settings, "selector.boolean", &converter->booleans);
        take_patterns(settings, "selector.real", &converter->reals);
        take_patterns(settings, "selector.string", &converter->strings);
        converter->real_is_double = setting_switch(settings, "treat.real.as.double", true);
        break;
    default:
        settings_set_aside(settings);
        error_add(settings->error, ERROR_CONFIG,
                  "%s %s. The built-in converters are TinyIntOneToBooleanConverter, "
                  "ZeroDateFallbackConverter and JdbcSinkDataTypesConverter.",
                  type.name,
                  *type.value ? "names a Java class, which Rowcast cannot run" : "is required");
    }
}

Properties type_converters_parse(Arena *arena, const Properties *given, TypeConverters *converters,
                                 Properties *shaping, Error *error)
{
    Settings settings = settings_new(arena, given, shaping, error);
    const char *list = properties_find(given, "converters");
    size_t count;
    const char **names = text_split_list(arena, list ? list : "", &count);
    for (size_t i = 0; i < count; i++) {
        settings.prefix = names[i];
        if (converters)
            parse_converter(&settings, ARENA_PUSH(arena, converters->items, converters->count));
        else
            settings_set_aside(&settings);
    }
    return settings_rest(&settings);
}

/* One column before one converter. */
typedef struct Trial {
    Arena *arena;
    const TypeConverter *converter;
    const char *name; /* with the table's */
    Column *column;
    Error *error;
} Trial;

static Match selects(const Trial *trial)
{
    return patterns_admit(&trial->converter->selector, &(PatternList){0}, trial->name,
                          trial->arena->allocator, trial->error);
}

static Match try_tinyint(const Trial *trial)
{
    const DeclaredType *declared = &trial->column->declared;
    bool fits = (strcmp(declared->name, "TINYINT") == 0 ||
                 strcmp(declared->name, "TINYINT UNSIGNED") == 0) &&
                (declared->length == 1 || !trial->converter->checks_length);
    Match match = fits ? selects(trial) : MATCH_NO;
    if (match == MATCH_YES)
        trial->column->conversion = CONVERSION_BOOLEAN;
    return match;
}

static void give_fallback(Column *column, const Cell *fallback)
{
    bool has_default = column->default_kind != DEFAULT_NONE &&
                       !(column->nullable && column->default_value.state == CELL_ZERO_DATE);
    column->conversion = CONVERSION_ZERO_DATE;
    column->fallback = fallback;
    column->nullable = column->nullable || fallback->state == CELL_NULL;
    column->default_kind = has_default ? DEFAULT_LITERAL : DEFAULT_NONE;
    column->default_value = *fallback;
    if (column->type == COLUMN_ZONED_TIMESTAMP)
        column->scale = FRACTION_TRIMMED;
}

static Match try_zero_date(const Trial *trial)
{
    const TypeConverter *converter = trial->converter;
    size_t kind = 0;
    while (kind < COUNT_OF(DATE_KINDS) && DATE_KINDS[kind].type != trial->column->type)
        kind++;
    Match match =
        kind < COUNT_OF(DATE_KINDS) && converter->is_target[kind] ? selects(trial) : MATCH_NO;
    if (match != MATCH_YES)
        return match;
    const char *property =
        arena_format(trial->arena, "%s.column.%s.fallback", converter->name, trial->name);
    const char *text = properties_find(&converter->column_fallbacks, property);
    Cell *fallback = ARENA_NEW(trial->arena, Cell, 1);
    *fallback = converter->fallbacks[kind];
    if (text && !read_fallback(property, text, kind, fallback, trial->error))
        return MATCH_FAILED;
    give_fallback(trial->column, fallback);
    return MATCH_YES;
}

static Match try_jdbc_sink(const Trial *trial)
{
    const TypeConverter *converter = trial->converter;
    ColumnType type = trial->column->type;
    const struct {
        const PatternList *selector;
        Conversion conversion;
        bool fits;
    } choices[] = {
        {&converter->booleans, CONVERSION_ZERO_OR_ONE, type <= COLUMN_UINT64},
        {&converter->reals, converter->real_is_double ? CONVERSION_DOUBLE : CONVERSION_FLOAT,
         type <= COLUMN_DECIMAL},
        {&converter->strings, CONVERSION_STRING, trial->column->declared.charset != NULL},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        Match match =
            patterns_match(choices[i].selector, trial->name, trial->arena->allocator, trial->error);
        if (match == MATCH_YES && !choices[i].fits) {
            error_set(trial->error, ERROR_CONFIG,
                      "%s matches the column %s, but cannot convert a %s. Narrow the pattern.",
                      choices[i].selector->property, trial->name, trial->column->declared.name);
            return MATCH_FAILED;
        }
        if (match == MATCH_YES)
            trial->column->conversion = choices[i].conversion;
        if (match != MATCH_NO)
            return match;
    }
    return MATCH_NO;
}

bool type_converters_apply(Arena *arena, const TypeConverters *converters, const Table *table,
                           Column *column, Error *error)
{
    static Match (*const attempts[])(const Trial *) = {[CLASS_TINYINT] = try_tinyint,
                                                       [CLASS_ZERO_DATE] = try_zero_date,
                                                       [CLASS_JDBC_SINK] = try_jdbc_sink};
    Match match = MATCH_NO;
    for (size_t i = 0; i < converters->count && match == MATCH_NO; i++) {
        const char *name =
            arena_format(arena, "%s.%s.%s", table->schema, table->name, column->name);
        match = attempts[converters->items[i].kind](
            &(Trial){arena, &converters->items[i], name, column, error});
    }
    return match != MATCH_FAILED;
}
