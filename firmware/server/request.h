/* Checks a request and finds its fields. Touches no hardware, so it also compiles for a PC. */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include <generated/pqcore_requests.h>
#include <pqcore.h>

typedef struct {
    request_header header;
    pq_bytes fields[FIELD_COUNT];
    size_t output_size;   /* of all outputs together */
    size_t second_output; /* where the second starts, if there are two */
} parsed_request;

/* `bytes` is aligned to REQUEST_ALIGNMENT. On PQ_OK every field lies within it, and `output_size`
 * covers all that the operation can write. The fields' own lengths are the library's to judge. */
pq_status request_parse(parsed_request *request, const uint8_t *bytes, size_t size);

#endif
