#include <generated/pqcore_api.h>

#if PQ_USES_FRODO || PQ_USES_LWE
#include "matrices.h"

void pq_matrix_unpack(pq_slot matrix, pq_address bytes, unsigned entries, format form)
{
    for (unsigned i = 0; i < slots_for(entries); i++, bytes += PACKED_BYTES(form.width))
        if (form.big)
            pq_cmd_unpack_big(0, RING, matrix + i, bytes, form.width);
        else
            pq_cmd_unpack(0, RING, matrix + i, bytes, form.width);
}

void pq_matrix_pack(pq_address bytes, pq_slot a, pq_combine combine, pq_slot b, unsigned entries,
                    format form)
{
    for (unsigned i = 0; i < slots_for(entries); i++, bytes += PACKED_BYTES(form.width)) {
        const unsigned left = entries - i * PQ_N;
        const pq_address target = left < PQ_N ? AT_STAGE : bytes;
        if (form.big)
            pq_cmd_pack_big(0, RING, a + i, b + i, combine, target, form.width);
        else
            pq_cmd_pack(0, RING, a + i, b + i, combine, target, form.width);
        if (left < PQ_N)
            pq_cmd_copy(0, bytes, AT_STAGE, left / 8 * form.width);
    }
}

void pq_matrix_load(pq_slot matrix, unsigned columns, bool transposed)
{
    for (unsigned i = 0; i < slots_for(NBAR * columns); i++)
        pq_cmd_matrix_load(0, matrix + i, columns, transposed);
}

void pq_matrix_store(pq_slot matrix, unsigned columns, bool transposed)
{
    for (unsigned i = 0; i < slots_for(NBAR * columns); i++)
        pq_cmd_matrix_store(0, matrix + i, columns, transposed);
}

void pq_matrix_accumulate(pq_slot a, pq_combine combine, pq_slot b)
{
    pq_cmd_pack(0, RING, a, b, combine, AT_STAGE, 16);
    pq_cmd_unpack(0, RING, a, AT_STAGE, 16);
}
#endif
