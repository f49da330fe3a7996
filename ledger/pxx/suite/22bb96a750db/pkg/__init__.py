from .part1 import f1, f3
from .part2 import f5
