#include "core/program.h"

/* Constants are copied in whole blocks, which is quicker than an exact copy of a few bytes. */
enum { COPY_BLOCK = 32 };

typedef struct Compiler {
    Arena *arena;
    Arena *scratch;
    Program *program;
    ByteBuffer pending;
} Compiler;

static Bytes padded_copy(Arena *arena, Bytes bytes)
{
    char *copy = arena_take_zeroed(arena, bytes.length + COPY_BLOCK);
    return (Bytes){memcpy(copy, bytes.data, bytes.length), bytes.length};
}

static inline void put_constant(ByteBuffer *out, Bytes padded)
{
    char *end = buffer_reserve(out, padded.length + COPY_BLOCK);
    for (size_t at = 0; at < padded.length; at += COPY_BLOCK)
        memcpy(end + at, padded.data + at, COPY_BLOCK);
    out->length += padded.length;
}

static void compile(Compiler *compiler, const Shape *shape)
{
    Program *program = compiler->program;
    const Writer *writer = program->writer;
    switch (shape->kind) {
    case SHAPE_CONSTANT:
        writer_put(writer, &compiler->pending, shape->schema, &shape->constant, compiler->scratch);
        break;
    case SHAPE_CELL:
        *ARENA_PUSH(compiler->scratch, program->steps, program->step_count) = (Step){
            .constant = padded_copy(compiler->arena, buffer_contents(&compiler->pending)),
            .schema = shape->schema,
            .mapping = shape->mapping,
            .row = shape->row,
            .index = (uint32_t)shape->index,
            .converts = shape->mapping && shape->mapping->convert,
        };
        compiler->pending.length = 0;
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

const Program *program_compile(Arena *arena, Arena *scratch, const Writer *writer,
                               const Shape *shape)
{
    Program *program = ARENA_NEW(arena, Program, 1);
    program->writer = writer;
    Compiler compiler = {arena, scratch, program, {.allocator = scratch->allocator}};
    if (writer->open_document)
        writer->open_document(writer, &compiler.pending, shape->schema, scratch);
    compile(&compiler, shape);
    if (writer->close_document)
        writer->close_document(&compiler.pending);

    program->tail = padded_copy(arena, buffer_contents(&compiler.pending));
    program->steps = (Step *)arena_copy(arena, program->steps, program->step_count * sizeof(Step));
    buffer_free(&compiler.pending);
    return program;
}

const Program *program_of_constant(Arena *arena, Bytes bytes)
{
    Program *program = ARENA_NEW(arena, Program, 1);
    program->tail = padded_copy(arena, bytes);
    return program;
}

bool program_run(const Program *program, const ProgramInput *input, ByteBuffer *out)
{
    const Writer *writer = program->writer;
    for (size_t i = 0; i < program->step_count; i++) {
        const Step *step = &program->steps[i];
        const Cell *cell = &input->rows[step->row][step->index];
        put_constant(out, step->constant);
        if (cell->state == CELL_VALUE && !step->converts) {
            writer->write_value(writer, out, step->schema, cell, input->scratch);
            continue;
        }
        Cell value = *cell;
        const char *reason =
            step->mapping ? mapping_apply(step->mapping, cell, &value, input->scratch) : NULL;
        if (reason) {
            if (!input->on_failure(input->context, step->mapping, reason))
                return false;
            value =
                step->schema->optional ? cell_of_state(CELL_NULL) : *step->schema->default_value;
        }
        writer_put(writer, out, step->schema, &value, input->scratch);
    }
    put_constant(out, program->tail);
    return true;
}
