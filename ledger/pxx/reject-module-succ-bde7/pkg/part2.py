class succ:
    def __init__(s31, p28, p29):
        pass
def xor():
    pass
