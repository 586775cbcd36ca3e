import numpy as np

from affectboard_baselines import runner
from affectboard_baselines.options import Options
from affectboard_baselines.workspace import FolderStore, Workspace
from affectboard_scoring import load_challenge

SHORT = Options(short=True)


def test_shards_are_shared_between_tracks_and_machines(bursts, tmp_path):
    challenge, store, stages = load_challenge(bursts), FolderStore(tmp_path / "store"), []
    high, kind = challenge.track("high"), challenge.track("type")
    first = Workspace(tmp_path / "first", store, processes=1)
    second = Workspace(tmp_path / "second", store, lambda progress: stages.append(progress.stage))
    (shard,) = runner.missing_shards("egemaps", high, SHORT, first)
    assert runner.missing_shards("egemaps", kind, SHORT, second) == [shard]
    runner.extract_shard("egemaps", high, SHORT, first, shard)
    runner.audio_report("egemaps", high, first)
    assert runner.missing_shards("egemaps", kind, SHORT, second) == []
    runner.train("egemaps", kind, SHORT, second, tmp_path / "out")
    assert "Extracting features" not in stages
    assert not list(second.folder.glob("audio/*"))


def test_a_damaged_shard_is_made_again(bursts, workspace, tmp_path):
    track = load_challenge(bursts).track("high")
    runner.export_features("egemaps", track, SHORT, workspace, tmp_path / "before.npz")
    for shard in workspace.folder.glob("features/eGeMAPS*"):
        shard.write_bytes(shard.read_bytes()[:-100])
    runner.export_features("egemaps", track, SHORT, workspace, tmp_path / "after.npz")
    assert np.array_equal(
        *(np.load(tmp_path / name)["features"] for name in ("before.npz", "after.npz"))
    )
