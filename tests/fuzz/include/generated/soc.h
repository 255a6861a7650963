/* Stands in for LiteX's. The mailbox's size comes from the command line. */
#include <stdint.h>
extern uint8_t mailbox[PQ_LINK_MAILBOX_BYTES];
#define PQ_LINK_MAILBOX_BASE mailbox
#define CONFIG_CLOCK_FREQUENCY 1
