/* Four-letter words: a question on a connection of its own, answered in text. */
#pragma once

#include "client/link.h"

typedef struct {
    Link link;
    Bytes unsent;
    Buffer answer; /* as far as it has come */
} Question;

/* It goes on as the loop turns, and must not move until question_free. */
void question_ask(Question *question, IoLoop *loop, const Endpoint *endpoint, const char *word);
void question_free(Question *question);

static inline bool question_is_over(const Question *question)
{
    return question->link.state == LINK_CLOSED;
}

/*
 * Asks all endpoints at once with `srvr`, and notes in each what server it is. One that refuses
 * or is silent stays unknown, which is no error.
 */
void four_letter_identify(EndpointList *endpoints, IoLoop *loop);
