from part1 import B1
def f35(p32, p31):
    return [p31]
def f52(p51):
    v53 = []
    while v53 != []:
        x54 = v53.pop()
        if x54 == 2:
            break
        v55 = B1([-7, -2])
        v56 = len(v55.q4)
    else:
        if []:
            return ["ab"]
    return [p51]
