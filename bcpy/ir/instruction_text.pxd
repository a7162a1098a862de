from bcpy.ir.values cimport BasicBlock, Constant, Instruction, Operation, Value
