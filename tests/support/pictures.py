import io

from PIL import Image


def png(colour="teal", size=(8, 8)):
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()
