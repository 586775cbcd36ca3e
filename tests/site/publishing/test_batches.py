"""Exports are read and written in batches."""

import io

from affectboard.publishing import exports
from affectboard.runtime import batches
from tests.support.world import work


def test_the_size_of_a_batch_changes_no_export(world, monkeypatch):
    for _ in range(3):
        world.submit(captain := world.captain())
    world.join(captain)
    work()

    def exported(name):
        exports.write_table(world.challenge, name, file := io.BytesIO())
        return file.getvalue()

    whole = {name: exported(name) for name in exports.EXPORTS}
    assert [whole[name].count(b"\n") for name in ("teams", "submissions", "attempts")] == [5, 4, 4]
    for module in (batches, exports):
        monkeypatch.setattr(module, "BATCH", 2)
    assert {name: exported(name) for name in exports.EXPORTS} == whole
