"""Turn a folder of audio and a table of labels into a challenge folder."""
