//! A whole program, with start-up code and formatted output.
const std = @import("std");

pub fn main() void {
    var steps: u32 = 0;
    var value: u64 = 27;
    while (value != 1) : (steps += 1) {
        value = if (value % 2 == 0) value / 2 else 3 * value + 1;
    }
    std.debug.print("{d} steps\n", .{steps});
}
