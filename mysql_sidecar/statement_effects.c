#include "statement_effects.h"

#include "blind_spots.h"
#include "catalog.h"
#include "core/notices.h"
#include "declaration.h"
#include "unreadable.h"

static const Options *options_of(const EffectContext *context)
{
    return context->tables->encoder->planner.options;
}

static Match check_indirect_write(const EffectContext *context, TableName name, const char *cause,
                                  Error *error)
{
    Match match = blind_spots_writes_elsewhere(context->tables->descriptions->server,
                                               context->arena, name, error);
    if (match == MATCH_YES)
        error_set(
            error, ERROR_PERMANENT,
            "%s.%s is a view or has triggers, so a write to it may have changed any table: %s. To "
            "go on without its changes, set event.processing.failure.handling.mode=warn.",
            name.database, name.table, cause);
    return match;
}

/* The text may hold users' data, so it is not shown. */
static bool check_hidden_rows(const EffectContext *context, const Statement *statement,
                              Error *error)
{
    const char *cause =
        statement->verb == VERB_ALTER_TABLE
            ? "an ALTER TABLE moved or dropped rows, and the server logs no row events for that"
            : "a statement was logged in place of its rows, because a connection's binlog_format "
              "was not ROW";
    if (statement->verb == VERB_CALL) {
        error_set(error, ERROR_PERMANENT,
                  "A stored function may have changed any table: %s. To go on without its changes, "
                  "set event.processing.failure.handling.mode=warn.",
                  cause);
        return unreadable_change_passes(options_of(context), error);
    }
    for (const Target *target = statement->targets;
         target < statement->targets + statement->target_count; target++) {
        Match match = catalog_has_table(options_of(context), target->former, error);
        if (match == MATCH_YES)
            error_set(error, ERROR_PERMANENT, "Table %s.%s: %s. " WAY_PAST_LOGGED_CHANGES ".",
                      target->former.database, target->former.table, cause);
        else if (match == MATCH_NO && statement->verb == VERB_WRITE)
            match = check_indirect_write(context, target->name, cause, error);
        if (match != MATCH_NO)
            return match == MATCH_YES && unreadable_change_passes(options_of(context), error);
    }
    return true;
}

static bool put_truncate(const EffectContext *context, TableName name, Error *error)
{
    if (options_skip(options_of(context), OPERATION_TRUNCATE))
        return true;
    KnownTable *table = tables_find(context->tables, bytes_of_text(name.database),
                                    bytes_of_text(name.table), error);
    if (!table || !table->is_captured)
        return table != NULL;
    if (!tables_update(context->tables, table, (Bytes){NULL, 0}, context->place, error))
        return false;
    Change change = {.operation = OPERATION_TRUNCATE, .source = context->source};
    return !table->version || encoder_put_change(context->tables->encoder, table->version->plan,
                                                 &change, context->out, error);
}

static const char *copy_of(const EffectContext *context, Bytes text)
{
    return arena_copy(context->arena, text.data, text.length);
}

/* Debezium sends a statement about several tables as one for each. */
static const char *ddl_for(const EffectContext *context, const Statement *statement,
                           const Target *target)
{
    if (statement->verb == VERB_DROP_TABLE)
        return arena_format(context->arena, "DROP TABLE %s%s",
                            statement->is_conditional ? "IF EXISTS " : "",
                            table_name_quoted(context->arena, target->name));
    if (statement->verb == VERB_RENAME_TABLE && statement->target_count > 1)
        return arena_format(context->arena, "RENAME TABLE %s", copy_of(context, target->text));
    return copy_of(context, statement->text);
}

static bool apply_to_table(const EffectContext *context, const Statement *statement,
                           const Target *target, bool is_sent, Error *error)
{
    Descriptions *descriptions = context->tables->descriptions;
    bool already_exists = statement->verb == VERB_CREATE_TABLE && statement->is_conditional &&
                          descriptions_find(descriptions, target->name);
    Match captured = catalog_has_table(options_of(context), target->name, error);
    Description exact = {0};
    if (captured == MATCH_FAILED)
        return false;
    if (statement->verb == VERB_DROP_TABLE || target_is_renamed(target))
        tables_release(context->tables, target->former);
    if (statement->verb == VERB_DROP_TABLE || (captured == MATCH_NO && !is_sent))
        descriptions_forget(descriptions, target->former);
    else if (!descriptions_refresh(descriptions, statement, target, context->place, context->arena,
                                   &exact, error))
        return false;
    if (!is_sent)
        return true;

    bool changes_nothing = already_exists || statement->verb == VERB_OTHER_INDEX;
    DeclaredTable declared = declaration_of(
        context->arena, &exact,
        (Dialect){descriptions->server->is_mariadb, options_of(context)->include_comments});
    SchemaChange change = {.ddl = ddl_for(context, statement, target),
                           .table_name = target->name.table};
    if (statement->verb == VERB_DROP_TABLE) {
        change.type = "DROP";
    } else if (exact.column_count > 0 && !changes_nothing) {
        change.type = statement->verb == VERB_CREATE_TABLE ? "CREATE" : "ALTER";
        change.table = &declared;
    }
    notices_put_schema_change(context->tables->encoder, target->name.database,
                              changes_nothing ? "" : target->name.table, &change, context->source,
                              context->out);
    return true;
}

static void apply_to_database(const EffectContext *context, const Statement *statement,
                              const char *database, bool is_sent)
{
    if (statement->verb == VERB_DROP_DATABASE) {
        descriptions_forget_database(context->tables->descriptions, database);
        tables_release_database(context->tables, database);
    }
    if (is_sent)
        notices_put_schema_change(context->tables->encoder, database,
                                  statement->verb == VERB_ALTER_DATABASE ? "" : NULL,
                                  &(SchemaChange){.ddl = copy_of(context, statement->text)},
                                  context->source, context->out);
}

bool statement_apply(const EffectContext *context, const Statement *statement, Error *error)
{
    if (statement->moves_rows && !check_hidden_rows(context, statement, error))
        return false;
    if (statement->verb == VERB_TRUNCATE)
        return put_truncate(context, statement->targets[0].name, error);
    for (size_t i = 0; statement->verb != VERB_WRITE && i < statement->target_count; i++) {
        const Target *target = &statement->targets[i];
        Match is_sent = catalog_has_ddl_of(options_of(context), target->name, error);
        if (is_sent == MATCH_FAILED)
            return false;
        if (!statement_defines_tables(statement))
            apply_to_database(context, statement, target->name.database, is_sent == MATCH_YES);
        else if (!apply_to_table(context, statement, target, is_sent == MATCH_YES, error))
            return false;
    }
    return true;
}
