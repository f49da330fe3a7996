from part1 import f9 as f9_here
def f15(p13, p14):
    return "one two"
def f5(p4):
    v10 = f9_here([""], ["abab"], p4)
    v11 = f9_here(["a,b", "one two", "a"], ["a,b"], p4)
    v12 = f9_here(["Zz", "a", "a,b"], [], p4)
    v16 = f15(f9_here([], [], "one two") % 1009, f9_here(["Zz"], ["ab"], "Zz") % 1009)
    v17 = f15(1, 12)
    return -11
