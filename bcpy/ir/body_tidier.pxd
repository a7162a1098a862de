from bcpy.bitstream.tree cimport Block, Record
from bcpy.ir.values cimport BasicBlock, Constant, Instruction, Operation, Value
