/* Our side of test_hdr_java.py, which describes the commands. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "stats/histogram_codec.h"

static void encode(Histogram *histogram, char *pairs)
{
    while (*pairs == ' ') {
        uint64_t value_us = strtoull(pairs, &pairs, 10);
        histogram_record(histogram, value_us, strtoull(pairs, &pairs, 10));
    }
    char *text = histogram_encode(histogram);
    puts(text);
    free(text);
}

static void decode(Histogram *histogram, char *words)
{
    Error error;
    if (!histogram_decode(bytes_of(strsep(&words, " ")), histogram, &error)) {
        fprintf(stderr, "%s\n", error.text);
        exit(EXIT_FAILURE);
    }
    printf("%" PRIu64 ";", histogram->total);
    for (size_t i = 0; i < histogram->length; i++)
        if (histogram->counts[i])
            printf(" %" PRIu64 " %" PRIu64 " %" PRIu64, histogram_bucket_start_us(i),
                   histogram_bucket_end_us(i), histogram->counts[i]);
    putchar(';');
    while (words)
        printf(" %" PRIu64, histogram_percentile_us(histogram, strtod(strsep(&words, " "), NULL)));
    putchar('\n');
}

int main(void)
{
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        Histogram histogram = {0};
        if (bytes_start_with(bytes_of(line), bytes_of("decode ")))
            decode(&histogram, line + strlen("decode "));
        else
            encode(&histogram, line + strlen("encode"));
        histogram_free(&histogram);
    }
    free(line);
    return 0;
}
