/* Issues the commands in each request: a word that is nonzero to wait after every command, then
 * three words for each (lower, upper, REPEAT). The empty reply comes when the engine is idle. */
#include <generated/csr.h>
#include <generated/pqcore_engine.h>
#include <link.h>
#include <string.h>

static uint32_t program[2048];

static void wait(void)
{
    while (pq_engine_status_read() & 1 << CSR_PQ_ENGINE_STATUS_BUSY_OFFSET)
        ;
}

int main(void)
{
    for (wait();; link_reply(link_mailbox(), 0)) {
        size_t words = link_receive() / sizeof *program;
        memcpy(program, link_mailbox(), words * sizeof *program);
        for (size_t i = 1; i < words; i += 3) {
            PQ_QUEUE[2] = program[i + 2];
            PQ_QUEUE[1] = program[i + 1];
            PQ_QUEUE[0] = program[i];
            if (program[0])
                wait();
        }
        wait();
    }
}
