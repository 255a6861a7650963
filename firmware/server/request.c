#include "request.h"

typedef struct {
    uint16_t id;
    uint16_t public_key;
    uint16_t secret_key;
    uint16_t result; /* the ciphertext or signature */
    uint16_t shared_secret;
} scheme_sizes;

#define SIZES(...) {__VA_ARGS__},
static const scheme_sizes schemes[] = {PQ_SCHEMES(SIZES)};

static const scheme_sizes *find_scheme(unsigned id)
{
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++)
        if (schemes[i].id == id)
            return &schemes[i];
    return NULL;
}

static pq_status find_fields(parsed_request *request, const uint8_t *bytes, size_t size)
{
    size_t offset = sizeof request->header;
    for (unsigned field = 0; field < FIELD_COUNT; field++) {
        size_t length = request->header.sizes[field];
        size_t padded = length + -length % REQUEST_ALIGNMENT;
        if (padded > size - offset)
            return PQ_BAD_REQUEST;
        request->fields[field] = (pq_bytes){bytes + offset, length};
        offset += padded;
    }
    if (request->header.flags & FLAG_USE_GENERATOR)
        request->fields[FIELD_RANDOM] = PQ_RANDOM;
    if (request->header.flags & FLAG_PREPARED || request->header.operation == OPERATION_FORGET)
        if (request->fields[FIELD_KEY].size != sizeof(pq_handle))
            return PQ_BAD_REQUEST; /* the library takes a handle without its size */
    return offset == size ? PQ_OK : PQ_BAD_REQUEST;
}

static pq_status lay_out_outputs(parsed_request *request)
{
    const scheme_sizes *scheme = find_scheme(request->header.algorithm);
    size_t first = 0, second = 0;

    switch (request->header.operation) {
    case OPERATION_INFO:
        first = sizeof(info_reply);
        break;
    case OPERATION_KEM_KEYGEN:
    case OPERATION_DSA_KEYGEN:
        if (!scheme)
            return PQ_UNKNOWN_SCHEME;
        first = scheme->public_key;
        second = scheme->secret_key;
        break;
    case OPERATION_KEM_ENCAPS:
    case OPERATION_DSA_SIGN:
        if (!scheme)
            return PQ_UNKNOWN_SCHEME;
        first = scheme->result;
        second = scheme->shared_secret;
        break;
    case OPERATION_KEM_DECAPS:
        if (!scheme)
            return PQ_UNKNOWN_SCHEME;
        first = scheme->shared_secret;
        break;
    case OPERATION_KEM_PREPARE_PUBLIC:
    case OPERATION_KEM_PREPARE_SECRET:
    case OPERATION_DSA_PREPARE_PUBLIC:
    case OPERATION_DSA_PREPARE_SECRET:
        first = sizeof(pq_handle);
        break;
    case OPERATION_HASH:
    case OPERATION_STREAM_READ:
        first = request->header.output_bytes;
        break;
    }
    request->second_output = first;
    request->output_size = first + second;
    return PQ_OK;
}

pq_status request_parse(parsed_request *request, const uint8_t *bytes, size_t size)
{
    if (size < sizeof request->header)
        return PQ_BAD_REQUEST;
    request->header = *(const request_header *)bytes;
    if (request->header.operation >= OPERATION_COUNT || (request->header.flags & ~FLAG_ALL))
        return PQ_BAD_REQUEST;
    pq_status status = find_fields(request, bytes, size);
    return status == PQ_OK ? lay_out_outputs(request) : status;
}
