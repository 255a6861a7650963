/* What the families of signatures share: the table of sets, and the forms of a message. */
#ifndef PQ_SIGNATURE_H
#define PQ_SIGNATURE_H

#include <string.h>

#include "call.h"

struct parameters SIGNATURE_MEMBERS;
extern const parameters pq_signature_sets[SIGNATURE_ROWS];

#define FIND_SET(scheme) FIND_IN(pq_signature_sets, SIGNATURE, scheme)

/* Only ML-DSA has a context and a pre-hash. The others sign the message as it is. */
#define HAS_DOMAINS(set) (PQ_USES_DSA && !SIGNATURE_ROUND3(set))

enum { MU_BYTES = 64 };

static inline pq_status check_format(const parameters *set, const pq_message *message)
{
    const pq_bytes data = message->data;
    if (message->format == PQ_FORMAT_PREHASH) { /* a DER OID, and then at least 224 bits */
        bool whole = data.size > 2 && data.data[0] == 0x06 && data.size >= 2u + data.data[1] + 28;
        return whole && HAS_DOMAINS(set) ? PQ_OK : PQ_BAD_ARGUMENT;
    }
    if ((unsigned)message->format > PQ_FORMAT_MU || message->context.size)
        return PQ_BAD_ARGUMENT;
    return message->format == PQ_FORMAT_MU && data.size != MU_BYTES ? PQ_MU_LENGTH : PQ_OK;
}

#define REQUIRE_MESSAGE(message)                                                                   \
    do {                                                                                           \
        REQUIRE((message)->context.size <= 255, PQ_CONTEXT_LENGTH);                                \
        if (__builtin_expect((message)->format != PQ_FORMAT_PURE || !HAS_DOMAINS(set), 0)) {       \
            pq_status fault = check_format(set, message);                                          \
            REQUIRE(fault == PQ_OK, fault);                                                        \
        }                                                                                          \
    } while (0)

/* For a message of PQ_FORMAT_MU. */
static inline void fetch_mu(pq_address to, const pq_message *message)
{
    if (in_byte_memory(message->data.data))
        pq_cmd_copy(0, to, address_of(message->data.data), MU_BYTES);
    else
        memcpy(PQ_BYTES + to, message->data.data, MU_BYTES);
}

#endif
