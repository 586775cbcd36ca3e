"""Note what the stored teams' names look like, so that no new team can pass for one of them."""

from typing import Any

from django.db import migrations

from ...runtime.appearance import look_key


def fill_look_keys(apps: Any, schema_editor: Any) -> None:
    Team = apps.get_model("participation", "Team")
    teams = list(Team.objects.only("name"))
    for team in teams:
        team.look_key = look_key(team.name)
    Team.objects.bulk_update(teams, ["look_key"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("participation", "0006_membership")]

    operations = [migrations.RunPython(fill_look_keys)]
