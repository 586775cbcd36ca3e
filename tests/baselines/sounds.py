"""Sound files in the formats that people record in, written by FFmpeg."""

import io

import av
import numpy as np


class Pipe(io.RawIOBase):
    """Cannot be rewound, so a header never learns the length."""

    def __init__(self):
        self.written = bytearray()

    def writable(self):
        return True

    def write(self, data):
        self.written += data
        return len(data)

    def getvalue(self):
        return bytes(self.written)


def tone(hertz=440, seconds=2.0, rate=48_000):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def encoded(wave, container, codec, rate=48_000, streamed=False, video=None, **options):
    """`wave` is one channel, or channels by samples. `video` is the codec of 3 s of picture."""
    channels = np.atleast_2d(wave).astype(np.float32)
    layout = "mono" if len(channels) == 1 else "stereo"
    target = Pipe() if streamed else io.BytesIO()
    with av.open(target, "w", format=container, container_options=options) as output:
        picture = video and output.add_stream(video, rate=25, width=32, height=32)
        sound = output.add_stream(codec, rate=rate, layout=layout)
        if picture:
            for _ in range(75):
                black = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
                output.mux(picture.encode(black))
            output.mux(picture.encode())
        for start in range(0, channels.shape[1], 1_024):
            part = np.ascontiguousarray(channels[:, start : start + 1_024])
            frame = av.AudioFrame.from_ndarray(part, "fltp", layout)
            frame.rate, frame.pts = rate, start
            output.mux(sound.encode(frame))
        output.mux(sound.encode())
    return target.getvalue()
