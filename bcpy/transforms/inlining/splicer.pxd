from bcpy.ir.values cimport BasicBlock, Instruction, Operation, Value
