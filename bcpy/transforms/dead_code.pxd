from bcpy.ir.values cimport Instruction
