from bcpy.bitstream.tree cimport Block, Record
from bcpy.bitstream.vector cimport Vector
from bcpy.bitstream.writer cimport BitWriter
from bcpy.ir.labeller cimport stored_reference
from bcpy.ir.values cimport BasicBlock, Constant, Instruction, Operation, Value
