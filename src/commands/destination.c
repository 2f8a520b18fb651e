#include "commands/destination.h"

#include "base/file.h"

bool destination_read(Destination *destination, const char *format, const char *html_path,
                      Error *error)
{
    bool page_takes_stdout =
        html_path && (strcmp(html_path, "-") == 0 || file_is_same(html_path, "/dev/stdout"));
    *destination = (Destination){.prints = !page_takes_stdout, .html_path = html_path};
    if (!format_parse(format, &destination->format, error))
        return false;
    return !(format && page_takes_stdout) ||
           error_set(error, "--html: --format writes to standard output too; give the page a file");
}
