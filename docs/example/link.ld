MEMORY
{
    rom : ORIGIN = 0x00000000, LENGTH = 32K
    ram : ORIGIN = 0x01000000, LENGTH = 8K
}

SECTIONS
{
    .text : { *(.start) *(.text* .rodata* .srodata*) } > rom
    .data : { data_start = .; *(.data* .sdata*) data_end = .; } > ram AT > rom
    .bss : { *(.sbss* .bss*) bss_end = .; } > ram
    data_load = LOADADDR(.data);
    stack_top = ORIGIN(ram) + LENGTH(ram);
}
