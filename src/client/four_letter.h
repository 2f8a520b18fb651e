/* Four-letter commands, such as `srvr`. Each has a connection of its own and an answer in text. */
#pragma once

#include "client/link.h"

typedef struct {
    Link link;
    Bytes unsent;
    Buffer answer; /* as far as it has come */
} FourLetterCommand;

/* It goes on as the loop turns, and must not move until four_letter_free. */
void four_letter_send(FourLetterCommand *command, IoLoop *loop, const Endpoint *endpoint,
                      const char *word);
void four_letter_free(FourLetterCommand *command);

static inline bool four_letter_is_done(const FourLetterCommand *command)
{
    return command->link.state == LINK_CLOSED;
}

/*
 * Asks all endpoints at once with `srvr`, and notes in each what server it is. One that refuses
 * or is silent stays unknown, which is no error.
 */
void four_letter_identify(EndpointList *endpoints, IoLoop *loop);
