from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.tree cimport Block, Record
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Labelled
from bcpy.ir.scanner cimport Scanner
from bcpy.ir.symbols cimport Function
from bcpy.ir.values cimport Argument, BasicBlock, Constant, Instruction, Operation, Value
