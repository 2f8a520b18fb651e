/* The null server's answers and counters, apart from any socket. */
#pragma once

#include "base/buffer.h"

enum { MAX_PACKET = 64 << 20, OP_LIMIT = 101 };

typedef struct {
    uint64_t ops[OP_LIMIT], sub_ops[OP_LIMIT];
    uint64_t connections, sessions, closes, unimplemented, malformed, stalls;
    uint64_t words;      /* connections that brought a four-letter word, and count only here */
    uint64_t not_found;  /* those of `ops` and `sub_ops` that looked under /keeper */
    uint64_t peak_pings; /* the most in any tenth of a second on the clock */
    uint64_t bytes_in, bytes_out;
} Counters;

/* One connection's side of the protocol. A zeroed one awaits the handshake. */
typedef struct {
    Buffer in;       /* received and not yet answered */
    Buffer unpacked; /* the same, once out of its compressed frames */
    bool greeted, compressed, closing, is_word;
} Dialogue;

extern Counters count;
extern int64_t data_size; /* of the value that a get returns */

/* Answers all that is complete in `dialogue->in`. Returns false if it is malformed. */
bool dialogue_answer(Dialogue *dialogue, Buffer *out);
void dialogue_free(Dialogue *dialogue);

void print_counters(void);
