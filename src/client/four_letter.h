/* Four-letter words: a question on a connection of its own, answered in text. */
#pragma once

#include "client/endpoint.h"
#include "client/io_loop.h"

/*
 * Asks all endpoints at once with `srvr`, and notes in each what server it is. One that refuses
 * or is silent stays unknown, which is no error.
 */
void four_letter_identify(EndpointList *endpoints, IoLoop *loop);
