from bcpy.analysis.effects cimport CallEffects
from bcpy.ir.symbols cimport CallSite, Function, Survey
