#include "runtime/polling_config.h"

#include "runtime/json.h"
#include "runtime/system.h"

#include <ctype.h>
#include <curl/curl.h>
#include <fnmatch.h>
#include <stdio.h>

#define REFUSAL "This config is for a JdbcSourceConnector, which polls. Rowcast follows the log"

typedef struct Translation {
    Arena *arena;
    const Properties *polling;
    json_object *config;
    bool is_postgres;
    const char *database; /* or NULL */
} Translation;

bool is_polling_config(const Properties *connector)
{
    const char *class = properties_find(connector, "connector.class");
    return class && strstr(class, "JdbcSource");
}

/* NULL if it is missing or empty. */
static const char *given(const Translation *translation, const char *name)
{
    const char *value = properties_find(translation->polling, name);
    return value && *value ? value : NULL;
}

static void set(const Translation *translation, const char *name, const char *value)
{
    if (value)
        json_set_text(translation->config, name, value);
}

static const char *url_part(Arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;
    curl_url_get(url, part, &text, part == CURLUPART_QUERY ? 0 : CURLU_URLDECODE);
    const char *copy = text ? arena_copy_text(arena, text) : NULL;
    curl_free(text);
    return copy;
}

/* Those about TLS must not be lost, and the others may be secrets or tune only the driver. */
static void translate_url_parameters(const Translation *translation, const char *query)
{
    static const char *const names[][2] = {
        {"user", "database.user"},
        {"sslmode", "database.sslmode"},
        {"sslMode", "database.ssl.mode"},
        {"sslrootcert", "database.sslrootcert"},
        {"useSSL", "database.useSSL"},
        {"requireSSL", "database.requireSSL"},
        {"verifyServerCertificate", "database.verifyServerCertificate"},
    };
    char *rest = arena_copy_text(translation->arena, query);
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (strcmp(name, names[i][0]) == 0)
                set(translation, names[i][1], value);
        /* PostgreSQL's driver then verifies the server, unless sslmode says otherwise. */
        if (strcmp(name, "ssl") == 0 && (!value || strcmp(value, "false") != 0) &&
            !json_object_object_get(translation->config, "database.sslmode"))
            set(translation, "database.sslmode", "verify-full");
    }
}

static bool translate_url(Translation *translation, const char *jdbc_url)
{
    Arena *arena = translation->arena;
    translation->is_postgres = text_starts_with_any_case(jdbc_url, "jdbc:postgresql://");
    if (!translation->is_postgres && !text_starts_with_any_case(jdbc_url, "jdbc:mysql://") &&
        !text_starts_with_any_case(jdbc_url, "jdbc:mariadb://"))
        return false;
    CURLU *url = curl_url();
    const char *path = NULL;
    /* A password that is not escaped could end up in any part. */
    const char *at = strchr(jdbc_url, '@');
    if ((!at || memchr(jdbc_url, '=', (size_t)(at - jdbc_url))) &&
        !curl_url_set(url, CURLUPART_URL, jdbc_url + strlen("jdbc:"), CURLU_NON_SUPPORT_SCHEME) &&
        (path = url_part(arena, url, CURLUPART_PATH))) {
        translation->database = path[1] ? path + 1 : NULL;
        set(translation, "database.hostname", url_part(arena, url, CURLUPART_HOST));
        set(translation, "database.port", url_part(arena, url, CURLUPART_PORT));
        const char *query = url_part(arena, url, CURLUPART_QUERY);
        translate_url_parameters(translation, query ? query : "");
    }
    curl_url_cleanup(url);
    return path;
}

/* A pattern for just this name, without SQL's quotes. */
static const char *literal(Arena *arena, const char *name)
{
    ByteBuffer pattern = {.allocator = HEAP};
    for (; *name; name++) {
        if (*name == '"' || *name == '`')
            continue;
        if (ispunct((unsigned char)*name) && *name != '_')
            buffer_put_byte(&pattern, '\\');
        buffer_put_byte(&pattern, *name);
    }
    return buffer_move_to(&pattern, arena).data;
}

/* Its lists hold names, which may lack their schema. */
static void translate_list(const Translation *translation, const char *old_name, const char *name)
{
    Arena *arena = translation->arena;
    const char *list = given(translation, old_name);
    size_t count = 0;
    const char **tables = list ? text_split_list(arena, list, &count) : NULL;
    const char *patterns = given(translation, name);
    for (size_t i = 0; i < count; i++)
        patterns =
            arena_format(arena, "%s%s%s%s", patterns ? patterns : "", patterns ? "," : "",
                         strchr(tables[i], '.') ? "" : "[^.]+\\.", literal(arena, tables[i]));
    set(translation, name, patterns);
}

static void translate_tables(const Translation *translation)
{
    Arena *arena = translation->arena;
    const char *schemas =
        given(translation, translation->is_postgres ? "schema.pattern" : "catalog.pattern");
    if (translation->is_postgres)
        set(translation, "database.dbname", translation->database);
    else if (!schemas)
        schemas = translation->database;
    if (schemas)
        set(translation, translation->is_postgres ? "schema.include.list" : "database.include.list",
            literal(arena, schemas));
    translate_list(translation, "table.whitelist", "table.include.list");
    translate_list(translation, "table.blacklist", "table.exclude.list");
    /* A delete is a tombstone, which means nothing without a key. */
    const char *counter = given(translation, "incrementing.column.name");
    if (counter)
        set(translation, "message.key.columns",
            arena_format(arena, ".*:%s", literal(arena, counter)));
}

static void translate_records(const Translation *translation)
{
    const char *prefix = given(translation, "topic.prefix");
    const char *transforms = given(translation, "transforms");
    set(translation, "topic.prefix", "cdc");
    set(translation, "time.precision.mode", "connect");
    set(translation, "include.schema.changes", translation->is_postgres ? NULL : "false");
    set(translation, "transforms",
        arena_format(translation->arena, "flatRows,topicOfTable%s%s", transforms ? "," : "",
                     transforms ? transforms : ""));
    set(translation, "transforms.flatRows.type", "io.debezium.transforms.ExtractNewRecordState");
    set(translation, "transforms.flatRows.delete.tombstone.handling.mode", "delete-to-tombstone");
    set(translation, "transforms.topicOfTable.type",
        "org.apache.kafka.connect.transforms.RegexRouter");
    set(translation, "transforms.topicOfTable.regex", "cdc\\.[^.]+\\.(.*)");
    set(translation, "transforms.topicOfTable.replacement",
        arena_format(translation->arena, "%s$1", prefix ? prefix : ""));
}

static bool is_among(const char *name, const char *const *globs)
{
    while (*globs && fnmatch(*globs, name, FNM_CASEFOLD) != 0)
        globs++;
    return *globs;
}

/* Returns the names of those that are left out. */
static const char *copy_others(const Translation *translation)
{
    static const char *const copied[] = {
        "transforms.*",      "predicates*", "topic.creation.*",           "errors.*",
        "bootstrap.servers", "*.converter", "*.converter.schemas.enable", NULL};
    static const char *const translated[] = {"name",
                                             "connector.class",
                                             "connection.url",
                                             "connection.user",
                                             "connection.password",
                                             "table.*list",
                                             "schema.pattern",
                                             "catalog.pattern",
                                             "topic.prefix",
                                             "transforms",
                                             "incrementing.column.name",
                                             NULL};
    const char *left_out = NULL;
    for (size_t i = 0; i < translation->polling->count; i++) {
        const Property *property = &translation->polling->items[i];
        if (is_among(property->name, copied) ||
            (fnmatch("*.schema.registry.url", property->name, 0) == 0 &&
             !strchr(property->value, '@')))
            set(translation, property->name, property->value);
        else if (!is_among(property->name, translated))
            left_out = arena_format(translation->arena, "%s%s%.*s", left_out ? left_out : "",
                                    left_out ? ", " : "", property_shown_length(property->name),
                                    property->name);
    }
    return left_out;
}

bool refuse_polling_config(Arena *arena, const Properties *polling, Error *error)
{
    Translation translation = {.arena = arena, .polling = polling};
    if (given(&translation, "query"))
        return FAIL(error, ERROR_CONFIG,
                    REFUSAL ", which has tables and no queries. Put the query's tables in "
                            "table.whitelist in its place, to see a config for them.");
    translation.config = json_object_new_object();
    set(&translation, "name", given(&translation, "name"));
    const char *url = given(&translation, "connection.url");
    if (!url || !translate_url(&translation, url)) {
        json_object_put(translation.config);
        return FAIL(error, ERROR_CONFIG,
                    REFUSAL
                    " of PostgreSQL, MySQL or MariaDB. To see a config for that, give "
                    "connection.url as jdbc:postgresql|mysql|mariadb://HOST:PORT/DATABASE.");
    }
    set(&translation, "database.user", given(&translation, "connection.user"));
    set(&translation, "database.password", "${env:DATABASE_PASSWORD}");
    translate_tables(&translation);
    translate_records(&translation);
    const char *left_out = copy_others(&translation);

    log_line("The equivalent config is:");
    fprintf(stderr, "%s\n",
            json_object_to_json_string_ext(translation.config, JSON_C_TO_STRING_PRETTY |
                                                                   JSON_C_TO_STRING_SPACED |
                                                                   JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(translation.config);
    error_set(error, ERROR_CONFIG,
              REFUSAL ", and so also sees every update and delete. Save the config above, and run "
                      "it with %s. It sends flat rows to the same topics, with Debezium's types.",
              translation.is_postgres ? "rowcast-pg" : "rowcast-mysql");
    if (left_out)
        error_add(error, ERROR_CONFIG,
                  "These are left out, as they concern polling or may hold secrets: %s.", left_out);
    return false;
}
