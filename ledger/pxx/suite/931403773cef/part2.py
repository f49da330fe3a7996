from dataclasses import dataclass
from dataclasses import field
import re
class B21:
    def __init__(self):
        self.x22 = r"(\w)(\d)"
@dataclass
class C14:
    y15: int
    y16: list = field(default_factory=list)
    y17: list = field(default_factory=list)
    @staticmethod
    def m27(p28: str) -> list:
        if "12":
            return []
        return [p28]
