#include "extension.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "../relay_protocol.h"
#include "core/frames.h"
#include "host.h"
#include "plugin_options.h"

void extension_require_replication(void)
{
    if (!has_rolreplication(GetUserId()) && !superuser())
        ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
                        errmsg("only a role with REPLICATION may call Rowcast's functions")));
}

const Options *extension_parse_config(text *config, Arena *arena)
{
    extension_require_replication();
    host_prepare();
    PluginOptions *parsed = ARENA_NEW(arena, PluginOptions, 1);
    plugin_options_parse(
        list_make2(
            makeDefElem(PLUGIN_OPTION_CONFIG, (Node *)makeString(text_to_cstring(config)), -1),
            makeDefElem(PLUGIN_OPTION_RELAY, (Node *)makeInteger(RELAY_PROTOCOL_VERSION), -1)),
        parsed, arena);
    return &parsed->options;
}

Relation extension_open_readable(Oid oid)
{
    Relation relation = try_relation_open(oid, AccessShareLock);
    if (relation &&
        (relation->rd_rel->relkind != RELKIND_RELATION ||
         (pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
          pg_attribute_aclcheck_all(oid, GetUserId(), ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK)))
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, RelationGetRelationName(relation));
    return relation;
}
