// Carry chains that end in the middle of a CARRY4, in a sum bit or in a carry.
module top (input [4:0] a, input [4:0] b, input [1:0] s, output [5:0] sum, output less);
    assign sum = a + (s[0] ? b : s[1] ? ~b : b >> 1);
    assign less = {a, s, a} < {b, ~s[0], b, s[1]};
endmodule
