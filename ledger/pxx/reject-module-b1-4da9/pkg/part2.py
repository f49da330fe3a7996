import pkg.part1
