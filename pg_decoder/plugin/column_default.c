/* Debezium decides from the expression's text: one that starts with a function call is computed,
 * and otherwise a bare number or the first quoted literal is the default. This follows the same
 * rules on the tree. */
#include "column_default.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/ruleutils.h"

#include "column_type.h"
#include "core/frames.h"

static bool is_integer(ColumnType type)
{
    return type == COLUMN_INT16 || type == COLUMN_INT32 || type == COLUMN_INT64;
}

static bool is_float(ColumnType type)
{
    return type == COLUMN_FLOAT32 || type == COLUMN_FLOAT64;
}

static bool is_textual(ColumnType type)
{
    return type == COLUMN_TEXT || type == COLUMN_JSON || type == COLUMN_XML || type == COLUMN_ENUM;
}

static bool coerce_number(Cell *cell, ColumnType from, ColumnType to, Arena *arena)
{
    if (is_integer(from) && is_integer(to))
        return to == COLUMN_INT64 ||
               cell->integer == (to == COLUMN_INT32 ? (int32)cell->integer : (int16)cell->integer);
    if (is_integer(from))
        cell->decimal = decimal_from_integer(arena, cell->integer, 0);
    else if (from != COLUMN_DECIMAL)
        return is_float(from) && is_float(to);
    if (is_float(to))
        cell->real = decimal_to_double(arena, cell->decimal);
    return is_float(to) || to == COLUMN_DECIMAL;
}

static bool coerce(Cell *cell, ColumnType from, ColumnType to, Arena *arena)
{
    if (from == to || (is_textual(from) && is_textual(to)))
        return true;
    if (from == COLUMN_BITS && to == COLUMN_BOOLEAN && cell->state == CELL_VALUE) {
        *cell = cell_of_integer(cell->bytes.length > 0);
        return true;
    }
    return cell->state == CELL_VALUE && coerce_number(cell, from, to, arena);
}

static void take_literal(const Const *literal, bool text_only, Column *column, Arena *arena)
{
    if (literal->constisnull)
        return;
    Column source = {0};
    DatumReader reader;
    column_type_describe(&(TypeLookup){arena, NIL}, literal->consttype, literal->consttypmod,
                         &source, &reader);
    if (source.type == COLUMN_UNKNOWN || (text_only && !is_textual(source.type)))
        return;
    datum_read(&reader, literal->constvalue, &column->default_value,
               &(Reading){arena, CHANGE_SIZE_MAX, false, false});
    if (coerce(&column->default_value, source.type, column->type, arena))
        column->default_kind = DEFAULT_LITERAL;
}

/* What stands first in an explicit cast or an operation, or NULL for another kind of node. */
static Node *first_operand(Node *node)
{
    if (IsA(node, FuncExpr) && ((FuncExpr *)node)->funcformat == COERCE_EXPLICIT_CAST)
        return linitial(((FuncExpr *)node)->args);
    if (IsA(node, OpExpr))
        return linitial(((OpExpr *)node)->args);
    if (IsA(node, RelabelType))
        return (Node *)((RelabelType *)node)->arg;
    if (IsA(node, CoerceViaIO))
        return (Node *)((CoerceViaIO *)node)->arg;
    return NULL;
}

static void describe_expression(Node *expression, Column *column, Arena *arena)
{
    Node *node = strip_implicit_coercions(expression);
    int depth = 0;
    for (Node *operand; (operand = first_operand(node)); depth++)
        node = strip_implicit_coercions(operand);

    bool is_call = IsA(node, FuncExpr) || IsA(node, CoalesceExpr) || IsA(node, MinMaxExpr);
    bool is_keyword = IsA(node, SQLValueFunction) && depth == 0;
    /* The JDBC driver tells a serial column by its default. */
    if (IsA(node, FuncExpr) && ((FuncExpr *)node)->funcid == F_NEXTVAL && is_integer(column->type))
        column->declared.name = column->type == COLUMN_INT16   ? "SMALLSERIAL"
                                : column->type == COLUMN_INT32 ? "SERIAL"
                                                               : "BIGSERIAL";
    if (IsA(node, Const)) {
        take_literal((Const *)node, depth > 0, column, arena);
    } else if (is_keyword && exprType(node) == NAMEOID && column->type == COLUMN_TEXT) {
        /* Debezium's stand-in for CURRENT_USER and its kin is the keyword itself. */
        column->default_kind = DEFAULT_LITERAL;
        column->default_value = cell_of_text(deparse_expression(node, NIL, false, false));
    } else if (is_keyword || (is_call && depth <= 1)) {
        column->default_kind = DEFAULT_COMPUTED;
    }
}

void column_default_describe(TupleDesc descriptor, AttrNumber number, Column *column, Arena *arena)
{
    const TupleConstr *constraints = descriptor->constr;
    for (int i = 0; constraints && i < constraints->num_defval; i++)
        if (constraints->defval[i].adnum == number)
            describe_expression(stringToNode(constraints->defval[i].adbin), column, arena);
}
