ROWS = []


def things(scene):
    return {}
