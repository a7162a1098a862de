from bcpy.ir.values cimport BasicBlock, Instruction, Value
