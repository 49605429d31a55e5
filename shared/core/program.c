#include "core/program.h"

#include "core/frames.h"

/* Constants are copied in whole blocks, which is quicker than an exact copy of a few bytes. */
enum { COPY_BLOCK = 32 };

/* Where null fields are left out, only the row can tell which field needs a separator before it. So
 * each field is a step of its own, and so is the end of each struct. */
typedef enum SparseRole { SPARSE_CLOSES, SPARSE_FIELD, SPARSE_OPENS } SparseRole;

typedef struct Step {
    Bytes constant;
    const Schema *schema; /* NULL where no cell follows */
    const Mapping *mapping;
    const Rewrite *rewrite;
    uint32_t row;
    uint32_t index;
    bool converts;
    uint8_t role; /* a SparseRole */
} Step;

/* Half of an event's cells are the same for a whole transaction. So a row runs `row_steps`, in
 * which they are written out as part of the constants, and only a new moment runs the rest. */
struct Program {
    const Writer *writer;
    Arena *arena;
    Step *steps;
    size_t step_count;
    Step *row_steps;
    size_t row_step_count;
    bool has_steady_cells;
    bool is_sparse;
    bool is_bare; /* one cell, for the writer's write_bare() */
    bool gave_null;
    uint64_t moment;
    char *steady_bytes;
    size_t steady_capacity;
};

typedef struct Compiler {
    Program *program;
    Arena *scratch;
    ByteBuffer pending;
} Compiler;

static inline void put_constant(ByteBuffer *out, Bytes padded)
{
    char *end = buffer_reserve(out, padded.length + COPY_BLOCK);
    memcpy(end, padded.data, COPY_BLOCK);
    for (size_t at = COPY_BLOCK; at < padded.length; at += COPY_BLOCK)
        memcpy(end + at, padded.data + at, COPY_BLOCK);
    out->length += padded.length;
}

static bool is_steady(const Step *step)
{
    return step->schema && step->row >= ROW_FIRST_STEADY;
}

static void add_step(Compiler *compiler, Step step)
{
    Program *program = compiler->program;
    Bytes pending = buffer_contents(&compiler->pending);
    char *padded = arena_take_zeroed(program->arena, pending.length + COPY_BLOCK);
    step.constant = (Bytes){memcpy(padded, pending.data, pending.length), pending.length};
    *ARENA_PUSH(compiler->scratch, program->steps, program->step_count) = step;
    compiler->pending.length = 0;
}

static Step step_of_cell(const Shape *shape)
{
    return (Step){
        .schema = shape->schema,
        .mapping = shape->mapping,
        .rewrite = shape->rewrite,
        .row = shape->row,
        .index = (uint32_t)shape->index,
        .converts = shape->rewrite ||
                    (shape->mapping && (shape->mapping->convert || shape->mapping->rewrite)),
        .role = SPARSE_FIELD,
    };
}

static void compile(Compiler *compiler, const Shape *shape)
{
    const Writer *writer = compiler->program->writer;
    switch (shape->kind) {
    case SHAPE_CONSTANT:
        writer_put(writer, &compiler->pending, shape->schema, &shape->constant, compiler->scratch);
        break;
    case SHAPE_CELL:
        add_step(compiler, step_of_cell(shape));
        break;
    case SHAPE_STRUCT:
        writer->open_struct(&compiler->pending, shape->schema);
        for (size_t i = 0; i < shape->schema->field_count; i++) {
            if (writer->open_field)
                writer->open_field(&compiler->pending, shape->schema, i);
            compile(compiler, shape->fields[i]);
        }
        if (writer->close_struct)
            writer->close_struct(&compiler->pending);
        break;
    }
}

static void compile_sparse(Compiler *compiler, const Shape *shape)
{
    const Writer *writer = compiler->program->writer;
    if (shape->kind != SHAPE_STRUCT) {
        compile(compiler, shape);
        if (shape->kind == SHAPE_CONSTANT)
            add_step(compiler, (Step){.role = SPARSE_FIELD});
        return;
    }
    writer->open_struct(&compiler->pending, shape->schema);
    add_step(compiler, (Step){.role = SPARSE_OPENS});
    for (size_t i = 0; i < shape->schema->field_count; i++) {
        const Shape *field = shape->fields[i];
        if (field->kind == SHAPE_CONSTANT && field->constant.state != CELL_VALUE)
            continue;
        writer->open_field(&compiler->pending, shape->schema, i);
        compile_sparse(compiler, field);
    }
    writer->close_struct(&compiler->pending);
    add_step(compiler, (Step){.role = SPARSE_CLOSES});
}

static Compiler begin(Arena *arena, Arena *scratch, const Writer *writer)
{
    Program *program = ARENA_NEW(arena, Program, 1);
    program->writer = writer;
    program->arena = arena;
    return (Compiler){program, scratch, {.allocator = scratch->allocator}};
}

static Program *finish(Compiler *compiler)
{
    Program *program = compiler->program;
    add_step(compiler, (Step){0});
    buffer_free(&compiler->pending);
    program->steps =
        (Step *)arena_copy(program->arena, program->steps, program->step_count * sizeof(Step));
    program->row_steps = ARENA_NEW(program->arena, Step, program->step_count);
    for (size_t i = 0; i < program->step_count; i++)
        if (!is_steady(&program->steps[i]))
            program->row_steps[program->row_step_count++] = program->steps[i];
    program->has_steady_cells = program->row_step_count < program->step_count;
    return program;
}

static void compile_bare(Compiler *compiler, const Shape *shape)
{
    Program *program = compiler->program;
    program->is_bare = shape->kind == SHAPE_CELL;
    if (program->is_bare)
        add_step(compiler, step_of_cell(shape));
    else if (shape->constant.state == CELL_VALUE)
        program->writer->write_bare(program->writer, &compiler->pending, shape->schema,
                                    &shape->constant, compiler->scratch);
    else
        program->gave_null = true;
}

Program *program_compile(Arena *arena, Arena *scratch, const Writer *writer, const Shape *shape)
{
    Compiler compiler = begin(arena, scratch, writer);
    if (writer->write_bare && shape->kind != SHAPE_STRUCT) {
        compile_bare(&compiler, shape);
        return finish(&compiler);
    }
    compiler.program->is_sparse = writer->sparse_separator;
    if (writer->open_document)
        writer->open_document(writer, &compiler.pending, shape->schema, scratch);
    (writer->sparse_separator ? compile_sparse : compile)(&compiler, shape);
    if (writer->close_document)
        writer->close_document(&compiler.pending);
    return finish(&compiler);
}

/* Gives `cell`, or `converted` once it is filled in. NULL if the failure handler ends the run. */
static inline const Cell *convert(const Step *step, const Cell *cell, const ProgramInput *input,
                                  Cell *converted)
{
    const Mapping *mapping = step->mapping;
    if (!mapping && !step->rewrite)
        return cell;
    const char *reason = NULL;
    if (mapping)
        reason = mapping_apply(mapping, cell, converted, input->scratch);
    else
        *converted = *cell;
    if (reason) {
        if (!input->on_failure(input->context, mapping, reason))
            return NULL;
        const Cell *fallback = mapping->schema->optional ? NULL : mapping->schema->default_value;
        *converted = fallback ? *fallback : cell_of_state(CELL_NULL);
    }
    if (step->rewrite && (reason = rewrite_apply(step->rewrite, converted, input->scratch))) {
        input->on_failure(input->context, NULL, reason);
        return NULL;
    }
    return converted;
}

static bool evaluate(const Step *step, const ProgramInput *input, Cell *value)
{
    const Cell *converted = convert(step, &input->rows[step->row][step->index], input, value);
    if (converted)
        *value = *converted;
    return converted != NULL;
}

bool program_evaluate(const Shape *shape, const ProgramInput *input, Cell *value)
{
    *value = shape->constant;
    Step step = step_of_cell(shape);
    return shape->kind == SHAPE_CONSTANT || evaluate(&step, input, value);
}

static bool put_converted(const Writer *writer, const Step *step, const Cell *cell,
                          const ProgramInput *input, ByteBuffer *out)
{
    Cell converted;
    const Cell *value = convert(step, cell, input, &converted);
    if (value)
        writer_put(writer, out, step->schema, value, input->scratch);
    return value != NULL;
}

static inline bool put_cell(const Writer *writer, const Step *step, const ProgramInput *input,
                            ByteBuffer *out)
{
    const Cell *cell = &input->rows[step->row][step->index];
    if (cell->state != CELL_VALUE || step->converts)
        return put_converted(writer, step, cell, input, out);
    writer->write_value(writer, out, step->schema, cell, input->scratch);
    return true;
}

/* Masks and transforms can multiply a row, so it is not written out to the end first. */
__attribute__((cold)) static bool refuse_size(const ProgramInput *input)
{
    input->on_failure(input->context, NULL, CHANGE_IS_TOO_LARGE);
    return false;
}

/* Points each row step whose constant is a run of steady cells at the run's new place. */
static void keep_steady_bytes(Program *program, Bytes bytes)
{
    if (bytes.length + COPY_BLOCK > program->steady_capacity) {
        program->steady_capacity = (bytes.length + COPY_BLOCK) * 3 / 2;
        program->steady_bytes = arena_take_zeroed(program->arena, program->steady_capacity);
    }
    const char *next = memcpy(program->steady_bytes, bytes.data, bytes.length);
    for (Step *step = program->row_steps; step < program->row_steps + program->row_step_count;
         step++) {
        if (!step->constant.data) {
            step->constant.data = next;
            next += step->constant.length;
        }
    }
}

/* The end of `out` serves as scratch space. */
static bool write_out_steady_cells(Program *program, const ProgramInput *input, ByteBuffer *out)
{
    size_t start = out->length;
    size_t run_start = start;
    Step *row_step = program->row_steps;
    for (const Step *step = program->steps; step < program->steps + program->step_count; step++) {
        if (is_steady(step)) {
            put_constant(out, step->constant);
            if (!put_cell(program->writer, step, input, out))
                return false;
            continue;
        }
        if (step > program->steps && is_steady(step - 1)) {
            put_constant(out, step->constant);
            row_step->constant = (Bytes){NULL, out->length - run_start};
            run_start = out->length;
        }
        row_step++;
    }
    keep_steady_bytes(program, (Bytes){out->data + start, out->length - start});
    out->length = start;
    program->moment = input->moment;
    return true;
}

/* Not inlined, so that it takes no registers from the loop of the other formats. */
__attribute__((noinline)) static bool run_sparse(const Program *program, const ProgramInput *input,
                                                 ByteBuffer *out)
{
    const Writer *writer = program->writer;
    size_t opened_at = out->length;
    for (const Step *step = program->steps; step < program->steps + program->step_count; step++) {
        Cell converted;
        const Cell *value = NULL;
        if (step->schema &&
            !(value = convert(step, &input->rows[step->row][step->index], input, &converted)))
            return false;
        if (value && value->state != CELL_VALUE)
            continue;
        if (step->role != SPARSE_CLOSES && out->length > opened_at)
            buffer_put_byte(out, writer->sparse_separator);
        put_constant(out, step->constant);
        if (value)
            writer->write_value(writer, out, step->schema, value, input->scratch);
        if (out->length > CHANGE_SIZE_MAX)
            return refuse_size(input);
        if (step->role == SPARSE_OPENS)
            opened_at = out->length;
    }
    return true;
}

__attribute__((noinline)) static bool run_bare(Program *program, const ProgramInput *input,
                                               ByteBuffer *out)
{
    Cell value;
    if (!evaluate(program->steps, input, &value))
        return false;
    program->gave_null = value.state != CELL_VALUE;
    if (!program->gave_null)
        program->writer->write_bare(program->writer, out, program->steps->schema, &value,
                                    input->scratch);
    return true;
}

bool program_gave_null(const Program *program)
{
    return program->gave_null;
}

bool program_run(Program *program, const ProgramInput *input, ByteBuffer *out)
{
    if (program->is_bare)
        return run_bare(program, input, out);
    if (program->is_sparse)
        return run_sparse(program, input, out);
    if (program->has_steady_cells && program->moment != input->moment &&
        !write_out_steady_cells(program, input, out))
        return false;
    for (const Step *step = program->row_steps;; step++) {
        put_constant(out, step->constant);
        if (!step->schema)
            return true;
        if (!put_cell(program->writer, step, input, out))
            return false;
        if (out->length > CHANGE_SIZE_MAX)
            return refuse_size(input);
    }
}
