#include "console.h"

#include <generated/soc.h>

/* The linker script puts this at the start of RAM, where the host reads it in raw mode. */
static volatile struct {
    uint32_t written;
    char ring[CONSOLE_BYTES];
} console __attribute__((section(".bss.console")));

static void put(char character)
{
    uint32_t written = console.written;
    console.ring[written % CONSOLE_BYTES] = character;
    console.written = written + 1;
}

void console_write(const char *text)
{
    while (*text)
        put(*text++);
}

void console_write_hex(uint32_t value)
{
    for (int shift = 28; shift >= 0; shift -= 4)
        put("0123456789abcdef"[value >> shift & 15]);
}
