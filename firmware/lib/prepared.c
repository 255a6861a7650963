#include "prepared.h"

/* Records lie in byte memory, so that a zeroize takes them with the keys. */
typedef struct {
    uint8_t digest[64];
    uint8_t secret[32];
    pq_handle handle;
    uint32_t type; /* scheme and kind; zero when free */
    uint32_t first_slot;
    uint32_t slots;
    uint32_t unused;
} record;
_Static_assert(sizeof(record) == PREPARED_RECORD_BYTES, "the workspace has room for each");

#define RECORDS ((volatile record *)(PQ_BYTES + AT_PREPARED))
#define EACH_RECORD(r) (volatile record *r = RECORDS; r < RECORDS + PQ_PREPARED_KEYS; r++)
#define ADDRESS(pointer) ((pq_address)((const volatile uint8_t *)(pointer) - PQ_BYTES))

static volatile record *reserved;

static uint32_t type_of(pq_scheme scheme, pq_key_kind kind)
{
    return scheme << 8 | kind;
}

static pq_key key_in(volatile record *r)
{
    return (pq_key){r->first_slot, ADDRESS(r->digest), ADDRESS(r->secret)};
}

static void find_first_prepared(void)
{
    pq_call.first_prepared = PQ_SLOTS;
    for EACH_RECORD(r)
        if (r->type && r->first_slot < pq_call.first_prepared)
            pq_call.first_prepared = r->first_slot;
}

bool pq_slots_free(pq_slot slots)
{
    find_first_prepared(); /* a zeroize may have dropped keys */
    pq_require(slots <= pq_call.first_prepared, PQ_NO_SLOTS);
    return pq_call.refusal == PQ_OK;
}

/* The highest place for `slots` polynomials; slot 0 stays free, as every call wipes it. */
static pq_slot find_gap(pq_slot slots)
{
    pq_slot end = PQ_SLOTS;
    for (bool moved = true; moved && end > slots;) {
        moved = false;
        for EACH_RECORD(r)
            if (r->type && r->first_slot < end && r->first_slot + r->slots + slots > end) {
                end = r->first_slot;
                moved = true;
            }
    }
    return end > slots ? end - slots : 0;
}

bool pq_reserve(pq_key *key, pq_scheme scheme, pq_key_kind kind, pq_slot slots, pq_address encoded,
                size_t size)
{
    pq_slot first = find_gap(slots);
    reserved = NULL;
    for EACH_RECORD(r)
        if (!r->type && !reserved)
            reserved = r;
    pq_require(reserved && first, PQ_NO_SLOTS);
    if (pq_call.refusal != PQ_OK)
        return false;

    reserved->type = type_of(scheme, kind);
    reserved->first_slot = first;
    reserved->slots = slots;
    *key = key_in(reserved);
    /* No scheme uses cSHAKE's padding, so the handle shares nothing with their hashes. */
    pq_cmd_absorb_word(0, PQ_CSHAKE256, type_of(scheme, kind), 4);
    pq_cmd_absorb(0, PQ_CSHAKE256, encoded, size, false);
    pq_cmd_squeeze(0, PQ_CSHAKE256, ADDRESS(&reserved->handle), sizeof(pq_handle));
    return true;
}

static void drop(volatile record *r, pq_slot first, pq_slot slots)
{
    pq_cmd_wipe(0, first, first + slots - 1, ADDRESS(r), sizeof *r);
    pq_wait();
}

pq_status pq_keep(pq_handle *handle, uint32_t flags, pq_status failure, pq_address scratch_end)
{
    pq_slot first = reserved->first_slot, slots = reserved->slots;
    pq_status status = pq_finish(flags, failure, 1, scratch_end);
    if (status == PQ_OK)
        *handle = reserved->handle;
    else /* after a zeroize the record is blank, and commands may have gone to any slot */
        slots ? drop(reserved, first, slots) : drop(reserved, 0, PQ_SLOTS);
    find_first_prepared();
    return status;
}

static volatile record *record_for(const pq_handle *handle)
{
    for EACH_RECORD(r) {
        unsigned same = 0;
        while (same < 4 && r->handle.words[same] == handle->words[same])
            same++;
        if (same == 4 && r->type)
            return r;
    }
    return NULL;
}

pq_key pq_find(const pq_handle *handle, pq_scheme scheme, pq_key_kind kind)
{
    volatile record *r = record_for(handle);
    uint32_t type = r ? r->type : 0;
    pq_require(type >> 8 == scheme && type & kind, PQ_STALE_HANDLE);
    return r ? key_in(r) : (pq_key){0};
}

pq_status pq_forget(const pq_handle *handle)
{
    pq_begin();
    volatile record *r = record_for(handle);
    if (r)
        drop(r, r->first_slot, r->slots);
    find_first_prepared();
    pq_call.completed_at = pq_cycles();
    return r ? PQ_OK : PQ_STALE_HANDLE;
}
