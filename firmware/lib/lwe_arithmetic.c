/* The generic scheme's products: by the matrix unit where n = 1, and otherwise by the NTT. */
#include "lwe.h"

void pq_lwe_sample(pq_slot first, unsigned entries, pq_distribution distribution, pq_address seed,
                   unsigned nonce)
{
    const pq_function function = distribution == PQ_EXPERIMENTAL_NOISE ? PQ_SHAKE256 : PQ_SHAKE128;
    for (unsigned done = 0, slots = slots_for(entries); done < slots; done += 31) {
        spread(slots - done < 31 ? slots - done : 31);
        pq_cmd_sample(0, first + done, distribution, function, seed, 4, nonce + done, 2);
    }
}

#if LWE_N == 1

void pq_lwe_transform(pq_slot matrix)
{
}

void pq_lwe_hold_secret(void)
{
    pq_matrix_load(SECRET, K, false);
}

/* The CPU waits for each product, which can outlast the bus's patience. */
void pq_lwe_multiply_key(bool transposed)
{
    pq_cmd_matrix_dot(0, SQUARE, KEY, AT_ZEROS, M, K, PQ_ORIGIN_SLOTS);
    pq_wait();
    if (transposed)
        transpose(SQUARE);
}

void pq_lwe_multiply_a(pq_address seed, bool transposed)
{
    if (transposed) {
        pq_cmd_matrix_dot(0, PRODUCT, 0, seed, K, K, LWE_ORIGIN);
        pq_wait();
        pq_matrix_load(PRODUCT, K, true);
    } else {
        pq_matrix_store(PRODUCT, K, true);
        pq_cmd_matrix_sum(0, PRODUCT, seed, K, K, LWE_ORIGIN);
        pq_wait();
    }
    pq_matrix_store(PRODUCT, K, false);
}

enum { DROPPED_BITS = LWE_Q_BITS - LWE_MESSAGE_BITS };

void pq_lwe_encode(pq_address message)
{
    pq_cmd_unpack_shifted(0, RING, MESSAGE, message, LWE_MESSAGE_BITS, DROPPED_BITS);
    pq_matrix_accumulate(SQUARE_ERROR, PQ_COMBINE_SUM, MESSAGE);
}

void pq_lwe_decode(pq_address message)
{
    pq_cmd_pack_shifted(0, RING, SQUARE_ERROR, SQUARE, PQ_COMBINE_DIFFERENCE, message,
                        LWE_MESSAGE_BITS, DROPPED_BITS, 1 << (DROPPED_BITS - 1));
}

#else

enum { PARTS = N / PQ_N, ROW = K * PARTS }; /* the slots of a polynomial, and of k of them */

void pq_lwe_transform(pq_slot matrix)
{
    for (pq_slot poly = matrix; poly < matrix + M * ROW; poly += PARTS)
        pq_cmd_ntt(FORWARD, RING, poly, poly);
}

void pq_lwe_hold_secret(void)
{
}

/* Adds the product of two polynomials to a third, or with `first` puts it there. */
static void multiply_add(pq_slot sum, pq_slot a, pq_slot b, bool first)
{
    for (unsigned part = 0; part < PARTS; part++) {
        spread(1);
        pq_cmd_dot(0, RING, first ? sum + part : LWE_TERM_SLOT, a + part, b + part, 1);
        if (!first)
            pq_cmd_add(0, RING, sum + part, sum + part, LWE_TERM_SLOT);
    }
}

/* Of two rows. One command does it if their terms lie in consecutive slots. */
static void dot(pq_slot sum, pq_slot a, pq_slot b)
{
    if (PARTS == 1) {
        spread(1);
        pq_cmd_dot(0, RING, sum, a, b, K);
    } else {
        for (unsigned i = 0; i < ROW; i += PARTS)
            multiply_add(sum, a + i, b + i, i == 0);
    }
}

void pq_lwe_multiply_key(bool transposed)
{
    for (unsigned x = 0; x < M; x++) {
        for (unsigned s = 0; s < M; s++) {
            const pq_slot sum = SQUARE + (transposed ? s * M + x : x * M + s) * PARTS;
            dot(sum, KEY + x * ROW, SECRET + s * ROW);
            pq_cmd_inverse_ntt(INVERSE, RING, sum, sum);
        }
    }
}

/* Entry (i, j) of A is sampled in NTT form, with nonces from (i + k j) PARTS on. */
void pq_lwe_multiply_a(pq_address seed, bool transposed)
{
    for (unsigned line = 0; line < K; line++) {
        const pq_slot a = LWE_A_SLOT + line % LWE_ROWS_OF_A * ROW;
        if (PARTS > 1 && K > 1) /* so many commands could outlast the bus's patience */
            pq_wait();
        if (transposed)
            for (unsigned j = 0; j < K; j++)
                pq_lwe_sample(a + j * PARTS, N, PQ_EXPERIMENTAL_UNIFORM, seed,
                              line * PARTS + j * ROW);
        else
            pq_lwe_sample(a, K * N, PQ_EXPERIMENTAL_UNIFORM, seed, line * ROW);
        for (unsigned s = 0; s < M; s++)
            dot(PRODUCT + s * ROW + line * PARTS, a, SECRET + s * ROW);
    }
}

void pq_lwe_encode(pq_address message)
{
    for (unsigned i = 0; i < M * M * PARTS; i++) {
        pq_cmd_decompress(0, RING, MESSAGE + i, message + i * PACKED_BYTES(1), 1);
        pq_cmd_add(0, RING, SQUARE_ERROR + i, SQUARE_ERROR + i, MESSAGE + i);
    }
}

void pq_lwe_decode(pq_address message)
{
    for (unsigned i = 0; i < M * M * PARTS; i++)
        pq_cmd_compress(0, RING, SQUARE_ERROR + i, SQUARE + i, PQ_COMBINE_DIFFERENCE,
                        message + i * PACKED_BYTES(1), 1);
}

#endif
