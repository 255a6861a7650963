// A behavioural RAMB18E1, after Xilinx UG473, as Yosys's cell library has only its ports.
// It covers what the netlist check lets through, and both ports must be on one clock.
// DATA and PARITY are the primitive's INIT_xx and INITP_xx, joined.
module ramb18 #(
    parameter [16383:0] DATA = 0,
    parameter [2047:0] PARITY = 0,
    parameter READ_WIDTH_A = 0, READ_WIDTH_B = 0, WRITE_WIDTH_A = 0, WRITE_WIDTH_B = 0,
    parameter WRITE_MODE_A = "WRITE_FIRST", WRITE_MODE_B = "WRITE_FIRST"
) (
    input CLK, ENARDEN, ENBWREN, RSTRAMARSTRAM, RSTRAMB,
    input [13:0] ADDRARDADDR, ADDRBWRADDR,
    input [1:0] WEA,
    input [3:0] WEBWE,
    input [15:0] DIADI, DIBDI,
    input [1:0] DIPADIP, DIPBDIP,
    output [15:0] DOADO, DOBDO,
    output [1:0] DOPADOP, DOPBDOP
);
    // A row, and every value below, is four parity bits above 32 data bits.
    reg [35:0] rows [0:511];
    initial for (int n = 0; n < 512; n++) rows[n] = {PARITY[4*n+:4], DATA[32*n+:32]};

    function automatic int data_bits(int width);
        return width < 9 ? width : width / 9 * 8;
    endfunction

    // Where in its row an address starts. The bits below the port's width do not count.
    function automatic int offset(int width, [13:0] address);
        return address[4:0] & -data_bits(width);
    endfunction

    function automatic [35:0] place(int width, [13:0] address, [35:0] value);
        return {value[35:32] << offset(width, address) / 8, value[31:0] << offset(width, address)};
    endfunction

    function automatic [35:0] mask(int width, [3:0] bytes);
        reg [31:0] data = {{8{bytes[3]}}, {8{bytes[2]}}, {8{bytes[1]}}, {8{bytes[0]}}};
        return {bytes & 4'((1 << width / 9) - 1), data & 32'((64'd1 << data_bits(width)) - 1)};
    endfunction

    function automatic [35:0] pick(int width, [13:0] address, [35:0] row);
        return {row[35:32] >> offset(width, address) / 8, row[31:0] >> offset(width, address)}
            & mask(width, 4'hf);
    endfunction

    wire [35:0] in_a = {2'b0, DIPADIP, 16'b0, DIADI};
    wire [35:0] in_b = WRITE_WIDTH_B == 36 ? {DIPBDIP, DIPADIP, DIBDI, DIADI}
                                           : {2'b0, DIPBDIP, 16'b0, DIBDI};
    reg [35:0] out_a = 0, out_b = 0;
    assign {DOPADOP, DOADO} = {out_a[33:32], out_a[15:0]};
    assign {DOPBDOP, DOBDO} = READ_WIDTH_A == 36 ? {out_a[35:34], out_a[31:16]}
                                                 : {out_b[33:32], out_b[15:0]};

    always @(posedge CLK) begin : cycle
        reg [8:0] row_a, row_b;
        reg [35:0] written_a, written_b, seen_a, seen_b;
        {row_a, row_b} = {ADDRARDADDR[13:5], ADDRBWRADDR[13:5]};
        written_a = ENARDEN ? place(WRITE_WIDTH_A, ADDRARDADDR, mask(WRITE_WIDTH_A, WEA)) : 0;
        written_b = ENBWREN ? place(WRITE_WIDTH_B, ADDRBWRADDR, mask(WRITE_WIDTH_B, WEBWE)) : 0;

        // Reading what the other port writes is undefined unless that port reads first.
        // Such bits come out inverted, so that a design that relies on them fails.
        {seen_a, seen_b} = {rows[row_a], rows[row_b]};
        if (row_a == row_b && WRITE_MODE_B != "READ_FIRST") seen_a ^= written_b;
        if (row_a == row_b && WRITE_MODE_A != "READ_FIRST") seen_b ^= written_a;

        rows[row_a] ^= written_a & (rows[row_a] ^ place(WRITE_WIDTH_A, ADDRARDADDR, in_a));
        rows[row_b] ^= written_b & (rows[row_b] ^ place(WRITE_WIDTH_B, ADDRBWRADDR, in_b));
        if (WRITE_MODE_A == "WRITE_FIRST") seen_a ^= written_a & (seen_a ^ rows[row_a]);
        if (WRITE_MODE_B == "WRITE_FIRST") seen_b ^= written_b & (seen_b ^ rows[row_b]);

        if (ENARDEN && RSTRAMARSTRAM) out_a <= 0;
        else if (ENARDEN && !(WRITE_MODE_A == "NO_CHANGE" && written_a != 0))
            out_a <= pick(READ_WIDTH_A, ADDRARDADDR, seen_a);
        if (ENBWREN && RSTRAMB) out_b <= 0;
        else if (ENBWREN && !(WRITE_MODE_B == "NO_CHANGE" && written_b != 0))
            out_b <= pick(READ_WIDTH_B, ADDRBWRADDR, seen_b);
    end
endmodule
