#include "stats/named.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

static int compare_with_figure(const void *name, const void *figure)
{
    return strcmp(name, ((const NamedFigure *)figure)->name);
}

NamedFigure *named_find(const NamedFigures *figures, const char *name)
{
    return figures->count ? bsearch(name, figures->items, figures->count, sizeof(NamedFigure),
                                    compare_with_figure)
                          : NULL;
}

NamedFigure *named_find_or_add(NamedFigures *figures, const char *name)
{
    assert(strlen(name) <= MAX_FIGURE_NAME_BYTES);
    NamedFigure *figure = named_find(figures, name);
    if (figure)
        return figure;
    figures->items =
        memory_grow(figures->items, &figures->capacity, figures->count + 1, sizeof *figure);
    for (figure = figures->items + figures->count++;
         figure > figures->items && strcmp(figure[-1].name, name) > 0; figure--)
        *figure = figure[-1];
    *figure = (NamedFigure){0};
    snprintf(figure->name, sizeof figure->name, "%s", name);
    return figure;
}

void named_add(NamedFigures *sum, const NamedFigures *part)
{
    for (size_t i = 0; i < part->count; i++) {
        const NamedFigure *added = &part->items[i];
        if (added->count == 0 && added->timing.total == 0)
            continue;
        NamedFigure *total = named_find_or_add(sum, added->name);
        histogram_add(&total->timing, &added->timing);
        total->count += added->count;
    }
}

void named_clear(NamedFigures *figures)
{
    for (size_t i = 0; i < figures->count; i++) {
        histogram_clear(&figures->items[i].timing);
        figures->items[i].count = 0;
    }
}

void named_free(NamedFigures *figures)
{
    for (size_t i = 0; i < figures->count; i++)
        histogram_free(&figures->items[i].timing);
    free(figures->items);
    *figures = (NamedFigures){0};
}

bool named_are_alike(const char *name, const char *other)
{
    for (;; name++, other++) {
        name += strspn(name, " ");
        other += strspn(other, " ");
        if (tolower((unsigned char)*name) != tolower((unsigned char)*other))
            return false;
        if (*name == '\0')
            return true;
    }
}
