/* Text for the host. It goes to a ring in RAM, so writing never waits for a reader. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdint.h>

void console_write(const char *text);

/* Eight hexadecimal digits. */
void console_write_hex(uint32_t value);

#endif
