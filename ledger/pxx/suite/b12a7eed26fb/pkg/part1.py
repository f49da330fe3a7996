from dataclasses import dataclass
class I18:
    def __init__(self, p20):
        self.x19 = p20
    def __iter__(self):
        return iter(self.x19)
@dataclass
class C24:
    y25: int
    y26: str
    def __str__(self):
        self.y25 = 100
        if [12, -1, -7, 12]:
            return self.y26
        v27, v28 = 16, "x"
        v29 = ~(-6 // v27 % 9)
        return self.y26
    def __lshift__(self, p30):
        if True:
            v31, v32 = 7, "x"
            v33, v34 = C24(~v31, p30[-1:-9][:9]), 0
            return v33
        v35, v36 = "ab", 0
        v37, v38 = C24(-7, v35), 0
        return v37
