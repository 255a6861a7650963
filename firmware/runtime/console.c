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

/* hosted/host.c replaces this. */
__attribute__((weak)) void console_write(const char *text)
{
    while (*text)
        put(*text++);
}

void console_write_bytes(const uint8_t *data, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    char text[64 + 1];
    while (size) {
        char *end = text;
        for (; size && end < text + sizeof text - 1; size--, data++) {
            *end++ = digits[*data >> 4];
            *end++ = digits[*data & 15];
        }
        *end = 0;
        console_write(text);
    }
}

void console_write_hex(uint32_t value)
{
    const uint8_t bytes[] = {value >> 24, value >> 16, value >> 8, value};
    console_write_bytes(bytes, sizeof bytes);
}

void console_write_decimal(uint32_t value)
{
    char text[sizeof "4294967295"] = "", *first = text + sizeof text - 1;
    do
        *--first = '0' + value % 10;
    while (value /= 10);
    console_write(first);
}
