/* Text for the host. It goes to a ring in RAM, so writing never waits for a reader. Under
 * `pqcore run` it goes to standard output instead, and none is lost. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stddef.h>
#include <stdint.h>

void console_write(const char *text);

/* Eight hexadecimal digits. */
void console_write_hex(uint32_t value);

void console_write_decimal(uint32_t value);

/* Two hexadecimal digits for each byte. */
void console_write_bytes(const uint8_t *data, size_t size);

#endif
