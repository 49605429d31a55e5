#include "plugin_options.h"

#include "commands/defrem.h"
#include "utils/guc.h"

#include "../relay_protocol.h"
#include "core/digits.h"
#include "host.h"

static void take_relay(const char *version, PluginOptions *parsed, Error *error)
{
    parsed->for_relay = true;
    if (strtol(version, NULL, 10) != RELAY_PROTOCOL_VERSION)
        error_add(error, ERROR_CONFIG,
                  "rowcast-pg speaks protocol %s, and this plugin %d. Install the "
                  "same release of both.",
                  version, RELAY_PROTOCOL_VERSION);
}

static void take_unfinished(const char *value, PluginOptions *parsed)
{
    char *rest;
    parsed->unfinished_commit = strtoull(value, &rest, 10);
    parsed->delivered_changes = strtoull(rest, NULL, 10);
}

static void take_adopted(const char *value, PluginOptions *parsed)
{
    char *rest;
    parsed->adopted_xid = (TransactionId)strtoull(value, &rest, 10);
    parsed->adopted_position = strtoull(rest, &rest, 10);
    parsed->adopted_count = strtoull(rest, NULL, 10);
}

static void take_salts(MaskRules *masks, Arena *arena, Error *error)
{
    const char *setting = GetConfigOption(SETTING_SALTS, true, false);
    size_t count;
    const char **salts = text_split_list(arena, setting ? setting : "", &count);
    for (MaskRule *rule = masks->items; rule < masks->items + masks->count; rule++) {
        Bytes salt;
        if (!rule->salt)
            continue;
        if (count-- == 0 || !bytes_from_hex(arena, *salts++, &salt)) {
            error_add(error, ERROR_CONFIG,
                      "The salts of column.mask.hash did not reach the server. Connect without a "
                      "proxy that drops the connection's options.");
            return;
        }
        rule->salt = salt.data;
    }
}

void plugin_options_parse(List *definitions, PluginOptions *parsed, Arena *arena)
{
    Error error = {0};
    Properties properties = {0};
    for (int i = 0; i < list_length(definitions); i++) {
        DefElem *definition = list_nth(definitions, i);
        const char *name = host_name(definition->defname, arena);
        const char *value = definition->arg ? host_name(defGetString(definition), arena) : "true";
        if (strlen(definition->defname) >= NAMEDATALEN - 1)
            error_add(&error, ERROR_CONFIG,
                      "The option name \"%s\" may have been cut short. Put it in the option "
                      "\"" PLUGIN_OPTION_CONFIG "\", as name=value.",
                      name);
        else if (strlen(value) > (size_t)6 * PROPERTIES_TEXT_MAX)
            error_add(&error, ERROR_CONFIG, "The option \"%s\" is longer than a config may be.",
                      name);
        else if (strcmp(name, PLUGIN_OPTION_CONFIG) == 0)
            properties_parse(arena, bytes_of_text(value), "The option " PLUGIN_OPTION_CONFIG, 0,
                             &properties, &error);
        else if (strcmp(name, PLUGIN_OPTION_RELAY) == 0)
            take_relay(value, parsed, &error);
        else if (strcmp(name, PLUGIN_OPTION_LAST_COMMIT) == 0)
            parsed->last_commit = strtoull(value, NULL, 10);
        else if (strcmp(name, PLUGIN_OPTION_UNFINISHED) == 0)
            take_unfinished(value, parsed);
        else if (strcmp(name, PLUGIN_OPTION_ADOPTED) == 0)
            take_adopted(value, parsed);
        else if (strcmp(name, PLUGIN_OPTION_SURVEY) == 0)
            parsed->wants_survey = true;
        else
            properties_add(arena, &properties, (Property){name, value, 0});
    }
    options_parse(arena, &properties, SCOPE_PLUGIN, &parsed->options, &error);
    if (parsed->for_relay)
        take_salts(&parsed->options.masks, arena, &error);
    else if (parsed->options.reselect.class)
        error_add(
            &error, ERROR_CONFIG,
            "The plugin alone cannot reselect columns, since it reads no table. Use rowcast-pg.");
    if (error.kind != ERROR_NONE)
        host_raise(&error);
    parsed->as_lines = !parsed->for_relay && parsed->options.format == ENCODING_JSON;
}
