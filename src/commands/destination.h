/* Where --format and --html send what `report` and `compare` have to say. */
#pragma once

#include "report/formats/format.h"

typedef struct {
    ReportFormat format;
    bool prints;           /* whether the format goes to stdout, which a page may take */
    const char *html_path; /* borrowed; NULL for no page */
} Destination;

/* Both flags are as they were typed, or NULL. Fails if both ask for stdout. */
bool destination_read(Destination *destination, const char *format, const char *html_path,
                      Error *error);
