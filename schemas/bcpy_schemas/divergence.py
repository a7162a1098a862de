"""What LLVM 21 and 22 hold about divergence on AMDGPU and NVPTX.

Intrinsics go by their names without overload suffixes. NVPTX needs no list: there, every call is
a source of divergence.
"""

from __future__ import annotations

from bcpy_schemas import conventions


def _amdgcn(names: str) -> frozenset[str]:
    return frozenset(f"llvm.amdgcn.{name}" for name in names.split())


AMDGPU_SOURCES = _amdgcn(
    """
    workitem.id.x workitem.id.y workitem.id.z mbcnt.lo mbcnt.hi
    if else loop dead init.whole.wave call.whole.wave inverse.ballot live.mask ps.live
    interp.mov interp.p1 interp.p1.f16 interp.p2 interp.p2.f16 lds.direct.load lds.param.load
    ds.ordered.add ds.ordered.swap ds.swizzle mov.dpp mov.dpp8 update.dpp writelane
    permlane.bcast permlane.down permlane.idx.gen permlane.up permlane.xor
    permlane16 permlane16.swap permlane16.var permlane32.swap permlanex16 permlanex16.var
    """
) | {f"llvm.r600.read.tidig.{axis}" for axis in "xyz"}

AMDGPU_SOURCE_PREFIXES = tuple(
    _amdgcn(
        """
        mfma. smfmac. wmma. swmmac. ds.load.tr ds.read.tr global.load.tr
        image.atomic. flat.atomic. global.atomic.
        raw.buffer.atomic. raw.ptr.buffer.atomic. struct.buffer.atomic. struct.ptr.buffer.atomic.
        """
    )
)

AMDGPU_OLD_ATOMIC_PREFIXES = tuple(_amdgcn("atomic. buffer.atomic. ds.fadd ds.fmax ds.fmin"))
"""Intrinsics that LLVM has dropped, or turns into `atomicrmw` as it loads them."""

AMDGPU_ALWAYS_UNIFORM = _amdgcn(
    """
    readfirstlane readlane ballot icmp fcmp if.break s.getpc s.getreg s.memtime s.memrealtime
    workgroup.id.x workgroup.id.y workgroup.id.z
    cluster.workgroup.id.x cluster.workgroup.id.y cluster.workgroup.id.z cluster.workgroup.flat.id
    cluster.workgroup.max.id.x cluster.workgroup.max.id.y cluster.workgroup.max.id.z
    cluster.workgroup.max.flat.id
    """
)

AMDGPU_MASK_PAIRS = _amdgcn("if else")
"""Each returns a divergent condition and then a uniform mask."""

FLAT_SPACE = 0
PRIVATE_SPACE = 5
"""Both targets number these address spaces alike. NVPTX calls them generic and local."""

PTX_KERNEL_CONVENTION = conventions.CODES["ptx_kernel"]
AMDGPU_KERNEL_CONVENTIONS = conventions.named("spir_kernel amdgpu_kernel")
AMDGPU_SHADER_CONVENTIONS = conventions.named(
    "amdgpu_vs amdgpu_gs amdgpu_ps amdgpu_cs amdgpu_hs amdgpu_ls amdgpu_es amdgpu_gfx "
    "amdgpu_cs_chain amdgpu_cs_chain_preserve"
)
