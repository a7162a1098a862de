from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.bitstream.writer cimport BitWriter
from bcpy.ir.labeller cimport Labelled
from bcpy.ir.scanner cimport Scanner
