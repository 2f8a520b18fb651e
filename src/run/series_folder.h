/* The folder that takes the results of a series. No file in it is ever replaced. */
#pragma once

#include <json-c/json.h>

#include "base/error.h"
#include "base/path_list.h"
#include "result/result.h"

typedef struct {
    char *path;
    uint64_t last_number; /* that a file's name starts with */
    PathList made;        /* those of it and its parents that were missing, outermost first */
} SeriesFolder;

/* Makes it if need be. Without a path, it is a new one here, named after the time. */
bool series_folder_open(SeriesFolder *folder, const char *path, Error *error);

/* Such as "FOLDER/0007-concurrency=16-round-2.json". The caller frees it. */
char *series_folder_next_file(SeriesFolder *folder, SeriesPlace place);

/* Also after a failure to open it. New folders that have stayed empty are removed. */
void series_folder_close(SeriesFolder *folder);
