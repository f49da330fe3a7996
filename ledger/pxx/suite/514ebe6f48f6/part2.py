from part1 import C23 as C23_here, B36 as B36_here
class B41:
    def __init__(self):
        self.x42 = 100.0
class B43:
    def __init__(self):
        self.x44 = b"a"
class C33(C23_here):
    def __init__(self, p35, p34):
        C23_here.__init__(self, [0b101, B36_here().x37])
        self.x38 = p34
        self.x39 = p35
        self.x40 = 2
    @property
    def q32(self):
        return True
    @property
    def q26(self):
        if B41().x42:
            return b"\x00\xff"
        return B43().x44
class B46:
    def __init__(self):
        self.x47 = b""
class C45(C23_here):
    @property
    def q26(self):
        return B46().x47
class B48:
    def __init__(self):
        self.x49 = 100
class B55:
    def __init__(self):
        self.x56 = 1.0
class B57:
    def __init__(self):
        self.x58 = True
class B60:
    def __init__(self):
        self.x61 = "12"
class B63:
    def __init__(self):
        self.x64 = "ab"
def f66(p65):
    return p65[0] % 2
