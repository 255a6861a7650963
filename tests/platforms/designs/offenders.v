// One instance of each primitive, or use of one, that nextpnr gets wrong.
`define DSP_INPUTS .CLK(clk), .A(30'd3), .B(d), .C(48'd0), .D(25'd0), .INMODE(5'd0), \
    .OPMODE(7'd5), .ALUMODE(4'd0), .CARRYINSEL(3'd0), .CARRYIN(1'b0), .ACIN(30'd0), .BCIN(18'd0)

module top (input clk, input other_clk, input [17:0] d, output [17:0] q);
    wire [47:0] p [0:3];
    assign q[3:0] = {p[3][0], p[2][0], p[1][0], p[0][0]};
    DSP48E1 dsp_omitted (`DSP_INPUTS, .P(p[0]));
    DSP48E1 #(.USE_SIMD("FOUR12")) dsp_simd (`DSP_INPUTS, .P(p[1]));
    DSP48E1 #(.AREG(2), .ACASCREG(1)) dsp_cascade (`DSP_INPUTS, .P(p[2]));
    DSP48E1 #(.USE_PATTERN_DETECT("PATDET")) dsp_pattern (`DSP_INPUTS, .P(p[3]));

    wire [31:0] r [0:3];
    assign q[7:4] = {r[3][0], r[2][0], r[1][0], r[0][0]};
    RAMB36E1 #(.READ_WIDTH_A(9)) ram36 (.CLKARDCLK(clk), .DOADO(r[0]));
    RAMB18E1 #(.DOA_REG(1)) ram_register (.CLKARDCLK(clk), .DOADO(r[1][15:0]));
    RAMB18E1 #(.SRVAL_A(1)) ram_reset (.CLKARDCLK(clk), .DOADO(r[2][15:0]));
    RAMB18E1 #(.INIT_A(1)) ram_initial (.CLKARDCLK(clk), .DOADO(r[3][15:0]));

    RAM64M #(.INIT_A(1)) lutram_initial (.WCLK(clk), .ADDRA(d[5:0]), .DOA(q[8]));
    RAM64M #(.IS_WCLK_INVERTED(1)) lutram_falling (.WCLK(clk), .ADDRA(d[5:0]), .DOA(q[9]));
    SRL16E #(.INIT(1)) srl_initial (.CLK(clk), .D(d[0]), .Q(q[10]));
    SRLC32E srl_chained (.CLK(clk), .D(d[0]), .Q31(q[11]));

    LUT3 #(.INIT(8'b1001_0010)) lut_twice (.I0(d[0]), .I1(d[1]), .I2(d[0]), .O(q[12]));
    FDSE #(.INIT(1'bx)) ff_undefined (.C(clk), .CE(1'b1), .S(d[0]), .D(d[1]), .Q(q[13]));
    FDRE ff_other_clock (.C(other_clk), .CE(1'b1), .R(1'b0), .D(d[1]), .Q(q[14]));

    PLLE2_BASE #(.CLKFBOUT_MULT(16)) pll (.CLKIN1(clk), .LOCKED(q[15]));
    MMCME2_BASE mmcm (.CLKIN1(clk), .LOCKED(q[16]));
    LDCE latch (.G(d[2]), .GE(1'b1), .CLR(1'b0), .D(d[1]), .Q(q[17]));
endmodule
