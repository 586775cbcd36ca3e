from django.test import override_settings

from affectboard.loading.editing import edit_phase
from affectboard.programs import sending
from tests.support.programs import upload

from .roles import ALL, MEMBER, ORGANIZER, OWNERS, SIGNED_IN, TEAMS

ROWS = [
    *(("submit_code", method, None, SIGNED_IN) for method in ("GET", "POST")),
    *(("submit_zip", method, "zip", MEMBER) for method in ("GET", "POST")),
    ("try_zip", "POST", "zip", MEMBER),
    ("delete_zip", "POST", "zip", MEMBER),
    ("zip_file", "GET", "zip", OWNERS),
    *(("console_code", method, None, ORGANIZER) for method in ("GET", "POST")),
    ("console_code_run", "GET", "trial", ORGANIZER),
    ("console_code_stop", "POST", "trial", ORGANIZER),
    ("console_code_release", "POST", None, ORGANIZER),
    ("api:list_code", "GET", None, TEAMS),
    ("api:get_code_file", "GET", "zip", OWNERS),
    ("api:delete_code", "DELETE", "zip", MEMBER),
    ("api:get_sandbox", "GET", None, ALL),
    ("api:get_trial", "GET", "trial", OWNERS),
    # The body names the zip, and tests/site/programs tries those of other teams.
    ("api:upload_code", "POST", None, SIGNED_IN),
    ("api:create_trial", "POST", None, SIGNED_IN),
    ("api:submit_code", "POST", None, SIGNED_IN),
]


@override_settings(ENGINE="podman")
def things(scene):
    world, member = scene.world, scene.people["member"]
    rules = {"title": "Code", "split": "validation", "takes": "code"}
    edit_phase(world.organizer, world.challenge, None, slug="code", **rules)
    code = upload(world, member)
    return {"zip": code, "trial": sending.try_code(member, code, world.track()).trial}
