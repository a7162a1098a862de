from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Labelled, Program
from bcpy.ir.scanner cimport Scanner
from bcpy.ir.symbols cimport Alias, CallSite, Function, Survey
from bcpy.ir.types cimport TypeTable
