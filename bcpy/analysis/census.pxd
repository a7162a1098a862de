from bcpy.bitstream.vector cimport Vector
from bcpy.ir.symbols cimport Attributed, CallSite, Function, Survey
