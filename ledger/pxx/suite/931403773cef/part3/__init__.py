from part2 import C14
def f30(p29: C14) -> float:
    return -7.25
class C33:
    def __init__(self, p34: list[str], p35: int) -> None:
        self.x36: int = p35
        self.x37: list = p34
    a38 = True
    a39 = -2
