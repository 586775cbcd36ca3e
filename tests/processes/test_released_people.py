"""People whom release 0.1.0 knew are still recognised after the upgrade."""

import shutil
import sqlite3
from contextlib import closing

from tests.support.release_home import HOMES
from tests.support.running import Site

# What that release left after account 2 was deleted, and account 3 changed its address and
# renamed its team.
LATER = """
UPDATE accounts_user SET is_active = 0, email = 'x@deleted.invalid' WHERE id = 2;
DELETE FROM account_emailaddress WHERE user_id = 2;
UPDATE participation_signature SET newest = 0 WHERE user_id = 2;
UPDATE participation_membership SET left_at = joined_at, last_attempt_id = 999 WHERE user_id = 2;
UPDATE participation_team SET captain_id = NULL WHERE captain_id = 2;
UPDATE accounts_user SET email = 'moved@example.org' WHERE id = 3;
UPDATE account_emailaddress SET email = 'moved@example.org' WHERE user_id = 3;
INSERT INTO challenges_logentry (challenge_id, actor_id, action, detail, at)
  SELECT challenge_id, 3, 'renamed a team', 'Enrolled to ' || name, created_at
  FROM participation_team WHERE captain_id = 3;
"""
ASK = """
from affectboard.accounts.addresses import account_for
from affectboard.challenges.models import Challenge
from affectboard.participation import ledger, licences, teams
challenge = Challenge.objects.get(slug="demo-bursts")
deleted, former = (account_for(email.replace("@", "+1@")) for email in {emails})
moved = licences.other_account(former, challenge)
team = teams.team_of(moved, challenge)
print(len(ledger.carried_by(deleted, challenge)), moved.email, "enrolled" in team.roster_keys)
"""


def test_deleted_accounts_former_addresses_and_renamed_teams_are_recognised(tmp_path):
    shutil.unpack_archive(HOMES / "0.1.0.zip", tmp_path / "home")
    with closing(sqlite3.connect(tmp_path / "home/database.sqlite3")) as database:
        rows = database.execute("SELECT email FROM accounts_user WHERE id IN (2, 3) ORDER BY id")
        emails = [email for (email,) in rows]
        database.executescript(LATER)
    with Site(tmp_path / "home") as site:
        assert site.python(ASK.format(emails=emails)) == "2 moved@example.org True"
