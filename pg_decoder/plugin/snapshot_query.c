#include "snapshot_query.h"

#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

static Form_pg_attribute attribute_of(const SourceTable *source, Relation relation, size_t column)
{
    return TupleDescAttr(RelationGetDescr(relation), source->attributes[column]);
}

static void put_table_scan(StringInfo query, const SourceTable *source, const bool *wanted,
                           Relation relation, PartRequest request)
{
    const char *separator = "";
    for (size_t i = 0; i < source->table.column_count; i++) {
        if (!wanted[i])
            continue;
        appendStringInfo(query, "%s%s", separator,
                         quote_identifier(NameStr(attribute_of(source, relation, i)->attname)));
        separator = ", ";
    }
    appendStringInfo(query, " FROM ONLY %s WHERE true",
                     quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
                                                RelationGetRelationName(relation)));
    if (request.condition)
        appendStringInfo(query, " AND (%s\n)", request.condition);
    if (request.first_block >= 0)
        appendStringInfo(query, " AND ctid >= '(" INT64_FORMAT ",0)'", request.first_block);
    if (request.end_block >= 0)
        appendStringInfo(query, " AND ctid < '(" INT64_FORMAT ",0)'", request.end_block);
}

char *snapshot_query_text(const SourceTable *source, const bool *wanted, const Capture *capture,
                          Relation relation, PartRequest request)
{
    StringInfoData query;
    initStringInfo(&query);
    appendStringInfoString(&query, "SELECT ");
    if (request.statement) {
        int length = (int)strlen(request.statement);
        while (length > 0 && strchr("; \t\r\n", request.statement[length - 1]))
            length--;
        appendStringInfo(&query, "* FROM (%.*s\n) own WHERE true", length, request.statement);
    } else {
        put_table_scan(&query, source, wanted, relation, request);
    }
    if (capture->row_filter)
        appendStringInfo(&query, " AND (%s)",
                         deparse_expression(capture->row_filter,
                                            deparse_context_for("own", capture->described), false,
                                            false));
    return query.data;
}

static bool is_in_key(const Table *table, size_t column)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (table->key[i] == column)
            return true;
    return false;
}

void snapshot_query_bind(SourceTable *source, bool *wanted, Cell *cells, Relation relation,
                         TupleDesc result)
{
    for (size_t i = 0; i < source->table.column_count; i++) {
        Form_pg_attribute attribute = attribute_of(source, relation, i);
        int number = wanted[i] ? SPI_fnumber(result, NameStr(attribute->attname)) : 0;
        if (wanted[i] && (number > 0 ? getBaseType(SPI_gettypeid(result, number)) !=
                                           getBaseType(attribute->atttypid)
                                     : is_in_key(&source->table, i)))
            ereport(ERROR,
                    (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                     errmsg("snapshot.select.statement.overrides: the statement must give the "
                            "column \"%s\" as %s",
                            NameStr(attribute->attname), format_type_be(attribute->atttypid))));
        wanted[i] = number > 0;
        cells[i].state = CELL_OMITTED;
        source->attributes[i] = number - 1;
    }
    source->width = result->natts;
    source->values = palloc((size_t)result->natts * sizeof(Datum));
    source->nulls = palloc((size_t)result->natts * sizeof(bool));
}
