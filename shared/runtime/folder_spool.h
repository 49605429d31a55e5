/* The files that are being written in the working folder. None stays open, so there may be any
 * number. */
#pragma once

#include "runtime/container.h"
#include "runtime/folder_state.h"

/* All that decides which file a record goes to. */
typedef struct FileKind {
    const char *topic;
    Bytes schema; /* missing for lines */
    char schema_digest[32];

    /* The last answer, good until any file is closed. */
    struct SpoolFile *file;
    uint64_t generation;
} FileKind;

/* It borrows both. */
FileKind file_kind_of(const char *topic, Bytes schema);

typedef struct Spool {
    const Folder *folder;
    const Options *options;
    int64_t last_number;
    struct SpoolFile **files; /* in the order of their names */
    size_t file_count;
    void *open_files; /* a search tree, by topic */
    uint64_t generation;
    size_t buffered; /* the capacity of all buffers */
    ByteBuffer head;
    bool has_waiting_file; /* one that only a checkpoint keeps from being published */
} Spool;

/* Gives the buffer to put one record in, or NULL. Then call spool_end_record(). */
ByteBuffer *spool_begin_record(Spool *spool, FileKind *kind, Error *error);
bool spool_end_record(Spool *spool, const FileKind *kind, Error *error);

/* Makes all records durable, and puts their files in `state`, for the caller to store. */
bool spool_sync(Spool *spool, Arena *arena, FolderState *state, Error *error);

/* Publishes the files that are full or old enough, and have no record since spool_sync(). */
bool spool_publish(Spool *spool, Error *error);

/* Forgets all files, and leaves them on the disk as they are. */
void spool_clear(Spool *spool);
