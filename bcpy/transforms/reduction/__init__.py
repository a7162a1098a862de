"""The parts of the attribute reducer. `bcpy.transforms.reduce` is the way in."""
