from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.symbols cimport Alias, Function, GlobalValue, GlobalVariable
from bcpy.ir.types cimport TypeTable
