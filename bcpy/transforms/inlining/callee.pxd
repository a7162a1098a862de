from bcpy.ir.symbols cimport CallSite
from bcpy.ir.values cimport BasicBlock, Constant, Instruction
