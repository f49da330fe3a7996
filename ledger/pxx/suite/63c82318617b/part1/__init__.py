from typing import Any
class B1:
    x2 = []
class B3:
    x4 = -11
class B5:
    x6 = -11
def f7() -> int:
    return 7
def f8() -> bool:
    return True
class B9:
    x10 = 0
def f11() -> int:
    return 97
def f14() -> str:
    return "b"
class B15:
    x16 = "Zz"
class C23:
    def m22(self, p21: int) -> list:
        return [p21]
def f27() -> int:
    return 12
class B28:
    x29 = {1: "b", 0: "Zz"}
class C33:
    def __init__(self, p35):
        self.x34 = p35
    def __add__(self, p32):
        return C33(self.x34 + p32.x34)
def f37() -> int:
    return 100
