//! Generic code from the standard library, errors and an allocator.
const std = @import("std");

fn median(allocator: std.mem.Allocator, values: []const u32) !u32 {
    if (values.len == 0) return error.Empty;
    const copy = try allocator.dupe(u32, values);
    defer allocator.free(copy);
    std.mem.sort(u32, copy, {}, std.sort.asc(u32));
    return copy[copy.len / 2];
}

export fn median_or_zero(values: [*]const u32, count: usize) u32 {
    var buffer: [1024]u8 = undefined;
    var arena = std.heap.FixedBufferAllocator.init(&buffer);
    return median(arena.allocator(), values[0..count]) catch 0;
}
