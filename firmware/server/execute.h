/* Turns a parsed request into a timed call of the library. */
#ifndef SERVER_EXECUTE_H
#define SERVER_EXECUTE_H

#include "request.h"

/* Fills in `reply`, and the `request->output_size` bytes that follow it. */
void execute(const parsed_request *request, reply_header *reply);

#endif
