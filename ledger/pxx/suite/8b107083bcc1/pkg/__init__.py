from .part1 import f12
