/* One version of a table: its plan, and the way from its row images to cells. */
#pragma once

#include "core/plan.h"
#include "description.h"
#include "statement.h"
#include "value.h"

typedef struct LoggedField {
    ValueReader reader;
    Cell *before; /* where its cells go; both NULL if the plan does not read it */
    Cell *after;
    Bytes stored_before; /* for edits to a JSON document; missing where the image lacks it */
} LoggedField;

typedef struct TableVersion {
    TableMap map;
    LoggedField *fields; /* one for each column of the map */
    Column *columns;     /* of the table */
    Table table;
    TablePlan *plan;
    Cell *before;
    Cell *after;
} TableVersion;

typedef struct VersionContext {
    const Planner *planner;
    const Charsets *charsets;
    bool is_mariadb;
} VersionContext;

/* It lives in `arena`, like the map. */
TableVersion *table_version_new(Arena *arena, const VersionContext *context, TableName name,
                                TableMap map, const Description *description, Error *error);

typedef struct Image {
    Bytes present; /* a bit for each column */
    size_t present_count;
    bool is_after;
    bool may_hold_edits;
} Image;

/* Fails if a column that the plan reads is missing, and is not of the kind that NOBLOB leaves out.
 */
bool table_version_check_image(const TableVersion *version, Image *image, Error *error);

/* Fills `before` or `after` from the front of `rows`, which fails if it is too short. */
void table_version_read(TableVersion *version, const Image *image, Cursor *rows, Arena *arena);
