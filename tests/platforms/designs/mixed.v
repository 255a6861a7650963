// A little of everything that the flow times: ROM, block RAM, LUT RAM, SRL, DSPs, carries.
module top (input clk, input rst, input i, output o);
    reg [35:0] noise = 1;
    reg [9:0] address = 0;
    always @(posedge clk) begin
        noise <= {noise[34:0], noise[35] ^ noise[24] ^ i};
        address <= address + 1;
    end

    reg [31:0] rom [0:1023];
    reg [31:0] word;
    initial $readmemh("rom.init", rom);
    always @(posedge clk) word <= rom[address];

    reg [35:0] block [0:511];
    reg [35:0] from_block;
    always @(posedge clk) begin
        block[address[8:0]] <= noise;
        from_block <= block[noise[8:0]];
    end

    reg [5:0] queue [0:31];
    reg [5:0] from_queue = 0;
    always @(posedge clk) begin
        queue[address[4:0]] <= noise[5:0];
        from_queue <= queue[noise[10:6]];
    end

    // Too wide for one DSP, so two are cascaded.
    reg [31:0] a = 0;
    reg [15:0] b = 0;
    reg [47:0] product = 0;
    reg [35:0] sum = 0;
    always @(posedge clk) begin
        a <= word;
        b <= noise[15:0] ^ address;
        product <= a * b;
        sum <= from_block + (product[47:12] ^ product[11:0]) + from_queue;
    end

    wire late;
    SRL16E line (
        .CLK(clk), .CE(1'b1), .D(noise[0]), .Q(late), .A0(1'b1), .A1(1'b1), .A2(1'b1), .A3(1'b1)
    );

    reg parity = 0;
    always @(posedge clk) parity <= ^sum ^ (sum[10:0] < address) ^ late;
    assign o = parity;
endmodule
