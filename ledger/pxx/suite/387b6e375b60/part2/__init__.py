from dataclasses import dataclass
from dataclasses import field
def f21(p12, *, p13):
    if True:
        return None
    return None
@dataclass
class C23:
    y24: list = field(default_factory=list)
    y25: int = 41
    y26: str = "one two"
    def __add__(self, p27: "C23") -> bool:
        self.y25 = p27.y25
        v28 = p27.y26
        return True
    def __floordiv__(self, p29: list) -> "C23":
        v30 = self.y24
        return self
