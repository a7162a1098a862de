"""The calling conventions that some rule is about, by LLVM's names for them."""

CODES = {
    "ccc": 0,
    "fastcc": 8,
    "coldcc": 9,
    "swiftcc": 16,
    "tailcc": 18,
    "swifttailcc": 20,
    "ptx_kernel": 71,
    "ptx_device": 72,
    "spir_func": 75,
    "spir_kernel": 76,
    "x86_intrcc": 83,
    "amdgpu_vs": 87,
    "amdgpu_gs": 88,
    "amdgpu_ps": 89,
    "amdgpu_cs": 90,
    "amdgpu_kernel": 91,
    "amdgpu_hs": 93,
    "amdgpu_ls": 95,
    "amdgpu_es": 96,
    "amdgpu_gfx": 100,
    "amdgpu_cs_chain": 104,
    "amdgpu_cs_chain_preserve": 105,
    "amdgpu_gfx_whole_wave": 124,
}


def named(names: str) -> dict[int, str]:
    """Some of them, by code."""
    return {CODES[name]: name for name in names.split()}
