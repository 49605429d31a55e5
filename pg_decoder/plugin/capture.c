#include "capture.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/partition.h"
#include "catalog/pg_publication.h"
#include "catalog/pg_publication_rel.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "../relay_protocol.h"
#include "compat.h"
#include "core/selection.h"
#include "host.h"

#define ALL_OPERATIONS (~0U)

static Publication *find_publication(const Options *options)
{
    const char *name = options->database.publication_name;
    if (!options_is_given(options, &options->database.publication_name) ||
        options->database.publication_mode == PUBLICATION_FILTERED)
        return NULL;
    Publication *publication = GetPublicationByName(host_in_server_encoding(name), true);
    if (publication)
        return publication;
    Error error;
    error_set(&error, ERROR_PERMANENT,
              "The publication \"%s\", which limits what is captured, does not exist at this point "
              "of the log. Put its limits in table.include.list, column.include.list and "
              "skipped.operations, and set publication.autocreate.mode=filtered.",
              name);
    host_raise(&error);
}

static bool covers_whole(const Publication *publication, Oid table)
{
    return publication->alltables ||
           publication_has_schema(publication->oid, get_rel_namespace(table));
}

static void read_limits(const Publication *publication, Capture *capture)
{
#if PG_VERSION_NUM >= 150000
    HeapTuple tuple = SearchSysCache2(PUBLICATIONRELMAP, ObjectIdGetDatum(capture->described),
                                      ObjectIdGetDatum(publication->oid));
    if (!HeapTupleIsValid(tuple))
        return;
    bool is_null;
    Datum filter =
        SysCacheGetAttr(PUBLICATIONRELMAP, tuple, Anum_pg_publication_rel_prqual, &is_null);
    if (!is_null)
        capture->row_filter = stringToNode(TextDatumGetCString(filter));
    Datum columns =
        SysCacheGetAttr(PUBLICATIONRELMAP, tuple, Anum_pg_publication_rel_prattrs, &is_null);
    if (!is_null)
        capture->columns = pub_collist_to_bitmapset(NULL, columns, NULL);
    ReleaseSysCache(tuple);
#endif
}

/* `lineage` runs from the table up to its root. */
static void apply_publication(const Publication *publication, List *lineage, Capture *capture)
{
    const PublicationActions *actions = &publication->pubactions;
    capture->published = 0;
    for (int i = 0; i < list_length(lineage); i++) {
        Oid table = list_nth_oid(lineage, i);
        if (!covers_whole(publication, table) &&
            !SearchSysCacheExists2(PUBLICATIONRELMAP, ObjectIdGetDatum(table),
                                   ObjectIdGetDatum(publication->oid)))
            continue;
        capture->published = (unsigned)(actions->pubinsert << OPERATION_CREATE |
                                        actions->pubupdate << OPERATION_UPDATE |
                                        actions->pubdelete << OPERATION_DELETE |
                                        actions->pubtruncate << OPERATION_TRUNCATE);
        if (publication->pubviaroot)
            capture->described = table;
    }
    if (!covers_whole(publication, capture->described))
        read_limits(publication, capture);
}

static bool passes_lists(const Options *options, Capture *capture, Arena *arena)
{
    const char *schema = get_namespace_name(get_rel_namespace(capture->described));
    if (!schema)
        return false;
    capture->schema = host_name(schema, arena);
    capture->name = host_name(get_rel_name(capture->described), arena);
    if (options->ignore_builtin_tables && table_is_built_in(capture->schema, capture->name))
        return false;
    Error error;
    Match match = selection_has_table(options, capture->schema, capture->name, arena, &error);
    if (match == MATCH_FAILED)
        host_raise(&error);
    return match == MATCH_YES;
}

/* The table that `new_heap` is about to become. SET LOGGED shows only in the heap so far. */
static Form_pg_class rewritten_table(Form_pg_class new_heap, Arena *arena)
{
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(new_heap->relrewrite));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "could not find the rewritten relation %u", new_heap->relrewrite);
    Form_pg_class table = ARENA_NEW(arena, FormData_pg_class, 1);
    memcpy(table, GETSTRUCT(tuple), CLASS_TUPLE_SIZE);
    ReleaseSysCache(tuple);
    table->relpersistence = new_heap->relpersistence;
    return table;
}

Capture capture_decide(const Options *options, Form_pg_class relation, Arena *arena)
{
    if (OidIsValid(relation->relrewrite))
        relation = rewritten_table(relation, arena);
    bool is_partitioned = relation->relkind == RELKIND_PARTITIONED_TABLE;
    if ((relation->relkind != RELKIND_RELATION && !is_partitioned) ||
        relation->relpersistence != RELPERSISTENCE_PERMANENT || relation->oid < FirstNormalObjectId)
        return (Capture){0};

    Capture capture = {.published = ALL_OPERATIONS, .described = relation->oid};
    Publication *publication = find_publication(options);
    bool via_root = publication ? publication->pubviaroot : options->via_partition_root;
    List *lineage = lcons_oid(relation->oid, relation->relispartition && (publication || via_root)
                                                 ? get_partition_ancestors(relation->oid)
                                                 : NIL);
    if (publication)
        apply_publication(publication, lineage, &capture);
    else
        capture.described = llast_oid(lineage);
    /* A partitioned table has no rows, and only a truncate names it. */
    if (is_partitioned && !(via_root && capture.described == relation->oid))
        capture.published = 0;

    capture.is_captured = capture.published && passes_lists(options, &capture, arena);
    if (!capture.is_captured && options->database.publication_mode == PUBLICATION_FILTERED)
        capture.published = 0;
    return capture;
}
