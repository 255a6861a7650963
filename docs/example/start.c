/* From reset to main(). */
extern char data_start[], data_end[], data_load[], bss_end[];
int main(void);

void run(void)
{
    __builtin_memcpy(data_start, data_load, data_end - data_start);
    __builtin_memset(data_end, 0, bss_end - data_end);
    main();
    for (;;) {
    }
}

__attribute__((naked, section(".start"))) void _start(void)
{
    __asm__("la sp, stack_top\n j run");
}
