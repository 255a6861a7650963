// Gives a generated NTT unit one command, and a polynomial memory that behaves as ports.md says.
// The macros are that page's constants. Reads memory.hex, and writes it back.
`timescale 1ns / 1ps
module testbench;
    reg clk = 0, rst = 1, offered = 1;
    always #5 clk = ~clk;
    initial #100 rst = 0;

    reg [`WORD_BITS - 1:0] memory[0:2 * `rows_per_slot * `BANKS - 1];
    reg [127:0] command;
    initial $readmemh("memory.hex", memory);
    initial if (!$value$plusargs("command=%h", command)) $fatal(1, "no command");

    // The word that each port moves in each cycle to come, or -1.
    integer cycle = 0, reads[0:1099], writes[0:1099];
    initial for (integer i = 0; i < 1100; i++) {reads[i], writes[i]} = -1;

    wire read_turn = cycle % `BANKS == `turns_row_read;
    wire write_turn = cycle % `BANKS == `turns_row_write;
    wire taken, read, write;
    wire [31:0] read_row, write_row;
    wire [`WORD_BITS - 1:0] written;
    pqcore_ntt unit(
        .clk(clk), .rst(rst), .wipe__active(1'b0), .wipe__address(0),
        .command__valid(offered && !rst), .command__ready(taken), .command__payload(command),
        .row_read__turn(read_turn), .row_read__en(read), .row_read__row(read_row),
        .row_read__valid(reads[cycle] >= 0),
        .row_read__data(reads[cycle] >= 0 ? memory[reads[cycle]] : 0),
        .row_write__turn(write_turn), .row_write__en(write), .row_write__row(write_row),
        .row_write__data(written)
    );

    always @(posedge clk) if (!rst) begin
        if (taken) offered <= 0;
        for (integer k = 0; k < `BANKS; k++) begin
            if (read_turn && read) reads[cycle + `ROW_READ_LATENCY + k] <= `BANKS * read_row + k;
            if (write_turn && write) writes[cycle + 1 + k] <= `BANKS * write_row + k;
        end
        if (writes[cycle] >= 0) memory[writes[cycle]] <= written;
        cycle <= cycle + 1;
        if (cycle == 1000) begin
            $writememh("memory.hex", memory);
            $finish;
        end
    end
endmodule
