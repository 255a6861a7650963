/* From reset to main(). Interrupts stay disabled. */
    .section .text.start, "ax"
    .global _start
_start:
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la sp, __ram_end
    la t0, trap
    csrw mtvec, t0

    /* All of RAM, not only .bss: a reset may have left secrets on the stack. */
    la t0, __ram_start
1:  sw zero, 0(t0)
    sw zero, 4(t0)
    sw zero, 8(t0)
    sw zero, 12(t0)
    lw t1, 0(t0) /* a reset only invalidates the data cache; this refills it */
    addi t0, t0, 16
    bltu t0, sp, 1b

    la a0, __data_start
    la a1, __data_load
    la a2, __data_end
    sub a2, a2, a0
    call memcpy

    call run_main
2:  j 2b

trap:
    la sp, __ram_end
    csrr a0, mcause
    csrr a1, mepc
    tail report_trap
