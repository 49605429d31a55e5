#include "row_filter.h"

#include "access/htup_details.h"
#include "catalog/partition.h"
#include "executor/executor.h"
#include "optimizer/optimizer.h"

#include "compat.h"

struct RowFilter {
    ExprState *clause;
    ExprContext *context;
};

RowFilter *row_filter_new(Node *clause, Relation described, Relation relation)
{
    List *clauses = list_make1(WITH_VIRTUAL_COLUMNS(clause, described));
    if (described != relation)
        clauses = map_partition_varattnos(clauses, 1, relation, described);
    RowFilter *filter = palloc(sizeof *filter);
    filter->clause = ExecInitExpr(expression_planner(linitial(clauses)), NULL);
    filter->context = CreateStandaloneExprContext();
    filter->context->ecxt_scantuple = MakeSingleTupleTableSlot(
        CreateTupleDescCopyConstr(RelationGetDescr(relation)), &TTSOpsVirtual);
    return filter;
}

bool row_filter_admits(RowFilter *filter, HeapTuple row, HeapTuple older)
{
    TupleTableSlot *slot = ExecClearTuple(filter->context->ecxt_scantuple);
    TupleDesc descriptor = slot->tts_tupleDescriptor;
    heap_deform_tuple(row, descriptor, slot->tts_values, slot->tts_isnull);
    for (int i = 0; older && i < descriptor->natts; i++)
        if (!slot->tts_isnull[i] && TupleDescAttr(descriptor, i)->attlen == -1 &&
            VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(slot->tts_values[i])))
            slot->tts_values[i] = heap_getattr(older, i + 1, descriptor, &slot->tts_isnull[i]);
    ExecStoreVirtualTuple(slot);

    bool is_null;
    Datum verdict = ExecEvalExprSwitchContext(filter->clause, filter->context, &is_null);
    ResetExprContext(filter->context);
    return !is_null && DatumGetBool(verdict);
}
