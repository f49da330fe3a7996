from urllib.parse import urlsplit
from urllib.parse import urlunsplit
class C32:
    def __init__(self, p33):
        self.add = p33
    a34 = -1
    def __call__(self, a34: int, p36, p35: float) -> list:
        v37 = type(self) is C32
        for x38 in p36:
            pass
        v39 = None
        v39 = "//a.example:80/b;p"
        v40 = urlunsplit(urlsplit(v39))
        return [a34, p35]
