#ifndef PQ_STREAM_H
#define PQ_STREAM_H

#include "call.h"

/* Ends a call by leaving the message in sponge 0 open as the stream. */
pq_status pq_open_stream(pq_function function);

#endif
