from bcpy.ir.scanner cimport Scanner
from bcpy.ir.surveyor cimport Surveyor
from bcpy.ir.symbols cimport Function, Survey
from bcpy.ir.values cimport Instruction
