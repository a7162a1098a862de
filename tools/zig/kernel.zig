//! A GPU kernel with a divergent loop and a barrier behind a wrapper.
pub const panic = @import("std").debug.no_panic;

extern fn @"llvm.amdgcn.s.barrier"() void;

noinline fn synchronize() void {
    @"llvm.amdgcn.s.barrier"();
}

export fn prefix_sum(values: [*]addrspace(.global) u32) callconv(.kernel) void {
    const lane = @workItemId(0);
    var sum: u32 = 0;
    for (0..lane + 1) |index| sum +%= values[index];
    synchronize();
    values[lane] = sum;
}
