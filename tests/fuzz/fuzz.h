/* What the fuzzer's two halves share. The server's own main() runs between them. */
#include <stddef.h>
#include <stdint.h>

/* Every byte that a stand-in puts out. */
enum { OUTPUT_BYTE = 0xa5 };

/* Of the request that is being answered. */
extern size_t request_size;

/* A seeded random number below `limit`. */
uint32_t below(uint32_t limit);

/* How many bytes the stand-ins have put out since this was last called. */
size_t take_output_count(void);
