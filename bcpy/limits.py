"""Every limit on input. Each is far above what real producers write."""

MAX_BLOCK_DEPTH = 64
"""Blocks within blocks. LLVM nests three deep."""

MAX_DESCRIBED_BLOCKS = 256
"""Kinds of block that one BLOCKINFO block describes. LLVM describes three."""

MAX_OPERANDS_PER_BIT = 4
"""Operands that a block may decode to, for each of its bits. Literals take up no bits."""

OPERAND_ALLOWANCE = 256
"""Operands that any block may decode to, however short it is."""

MAX_TYPE_DEPTH = 200
"""Types within types, in a type that is printed or parsed."""

MAX_TYPE_TEXT = 1 << 26
"""Characters in all of a module's printed types. A few records can describe a huge one."""

MAX_NAME_OVERLAP = 8
"""How many times over a module's names may cover its string table. Real ones do not overlap."""

MAX_PARAMETERS = 1 << 16
"""Parameters of one function type, and so the highest attribute slot."""

MAX_PARAMETERS_PER_BYTE = 4
"""Parameters of all of a module's functions, past `MAX_PARAMETERS`, for each of its bytes."""

MAX_CONTAINER_DEPTH = 12
"""Containers within containers. A wrapper in a section in an archive in a fat file is five."""

MAX_NAME_KEPT = 1 << 10
"""Bytes read of the name of a member or section. The file keeps a longer name whole."""

MAX_JOIN_STEPS_PER_EDGE = 20
"""Work on finding where a function's divergent paths meet. Past it, the worst is assumed."""

JOIN_STEP_ALLOWANCE = 2_000_000
"""Steps of that work that any function may take, however small it is."""

MAX_INLINED_INSTRUCTIONS = 1 << 21
"""Instructions that inlining may add to one function. Each level of calls can double them."""

MAX_INLINING_FACTOR = 16
"""Instructions that inlining may add to a module, for each one that it has."""

INLINING_ALLOWANCE = 1 << 24
"""Instructions that inlining may add to any module, however small it is."""

MAX_SPEC_DEPTH = 64
"""Lists within lists, in a value of a spec for `bcpy generate`."""
