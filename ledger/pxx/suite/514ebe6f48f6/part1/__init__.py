class B1:
    def __init__(self):
        self.x2 = 0
class B3:
    def __init__(self):
        self.x4 = -2.5
class B5:
    def __init__(self):
        self.x6 = 0.1
class B7:
    def __init__(self):
        self.x8 = True
class B9:
    def __init__(self):
        self.x10 = 0.0
class B12:
    def __init__(self):
        self.x13 = 0b101
class B15:
    def __init__(self):
        self.x16 = b"a"
class B27:
    def __init__(self):
        self.x28 = b"\x00\xff"
class B30:
    def __init__(self):
        self.x31 = b"\x00\xff"
class C23:
    def __init__(self, p24):
        self.x25 = p24
    @property
    def q26(self):
        v29 = str(B27().x28)
        return b"A b" if 0.0 else b"abc" and B30().x31
    @property
    def q32(self):
        if b"a":
            return True
        return True
class B36:
    def __init__(self):
        self.x37 = 0x1F
