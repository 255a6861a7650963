// A PicoRV32 with 128 KB of memory and a generated core at 0x40000000, on Wishbone or, with AXI
// defined, behind PicoRV32's own AXI adapter. At 0x20000000 a store prints a byte and a load gives
// the core's `irq`; a store to 0x30000000 ends the run.
`timescale 1ns / 1ps
module testbench;
    reg clk = 0, rst = 1;
    always #5 clk = ~clk;
    initial #100 rst = 0;
    initial #20_000_000 $fatal(1, "the program did not end");

    wire valid, core_ready, irq;
    wire [31:0] address, stored, core_data;
    wire [3:0] lanes;
    wire to_core = valid && address[30];
    reg ready = 0;
    reg [31:0] loaded;
    picorv32 cpu(
        .clk(clk), .resetn(!rst), .mem_valid(valid), .mem_addr(address), .mem_wdata(stored),
        .mem_wstrb(lanes), .mem_ready(to_core ? core_ready : ready),
        .mem_rdata(to_core ? core_data : loaded)
    );

    reg [7:0] memory[0:'h1ffff];
    wire [16:0] at = {address[24], address[15:0]};
    initial $readmemh("program.hex", memory);
    always @(posedge clk) begin
        ready <= valid && !to_core && !ready;
        if (valid && !ready) case (address[31:28])
            0: for (integer i = 0; i < 4; i++) begin
                loaded[8 * i +: 8] <= memory[at + i];
                if (lanes[i]) memory[at + i] <= stored[8 * i +: 8];
            end
            2: if (lanes) $write("%h", stored[7:0]); else loaded <= irq;
            3: begin $display; $finish; end
        endcase
    end

    // The upper address bits are wrong on purpose: the core decodes only its own 8 MB.
    wire [31:0] offset = {9'h155, address[22:0]};
`ifdef AXI
    wire awvalid, awready, wvalid, wready, bvalid, bready, arvalid, arready, rvalid, rready;
    wire [31:0] awaddr, wdata, araddr, rdata;
    wire [3:0] wstrb;
    // Write data lags its address, and responses wait, by varying numbers of cycles.
    reg w_open = 0, response_open = 0;
    always @(posedge clk) begin
        w_open <= wvalid && (w_open ? !wready : $random & 1);
        response_open <= $random;
    end
    picorv32_axi_adapter adapter(
        .clk(clk), .resetn(!rst), .mem_valid(to_core), .mem_instr(1'b0), .mem_ready(core_ready),
        .mem_addr(offset), .mem_wdata(stored), .mem_wstrb(lanes), .mem_rdata(core_data),
        .mem_axi_awvalid(awvalid), .mem_axi_awready(awready), .mem_axi_awaddr(awaddr),
        .mem_axi_wvalid(wvalid), .mem_axi_wready(wready && w_open), .mem_axi_wdata(wdata),
        .mem_axi_wstrb(wstrb), .mem_axi_bvalid(bvalid && response_open), .mem_axi_bready(bready),
        .mem_axi_arvalid(arvalid), .mem_axi_arready(arready), .mem_axi_araddr(araddr),
        .mem_axi_rvalid(rvalid && response_open), .mem_axi_rready(rready), .mem_axi_rdata(rdata)
    );
    pqcore core(
        .clk(clk), .rst(rst), .irq(irq),
        .bus_awvalid(awvalid), .bus_awready(awready), .bus_awaddr(awaddr), .bus_awprot(3'd0),
        .bus_wvalid(wvalid && w_open), .bus_wready(wready), .bus_wdata(wdata), .bus_wstrb(wstrb),
        .bus_bvalid(bvalid), .bus_bready(bready && response_open),
        .bus_arvalid(arvalid), .bus_arready(arready), .bus_araddr(araddr), .bus_arprot(3'd0),
        .bus_rvalid(rvalid), .bus_rready(rready && response_open), .bus_rdata(rdata)
    );
`else
    pqcore core(
        .clk(clk), .rst(rst), .irq(irq),
        .bus_cyc(to_core), .bus_stb(to_core), .bus_we(|lanes), .bus_adr(offset[31:2]),
        .bus_sel(lanes ? lanes : 4'hf), .bus_dat_w(stored), .bus_dat_r(core_data),
        .bus_ack(core_ready), .bus_cti(3'd0), .bus_bte(2'd0)
    );
`endif
endmodule
