from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.bitstream.writer cimport BitWriter
from bcpy.ir.symbols cimport CallSite, Function, GlobalVariable, Survey
