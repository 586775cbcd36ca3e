"""The people who try each address."""

ROLES = ("anonymous", "unsigned", "pending", "member", "rival", "foreign organizer", "organizer")
ALL = set(ROLES)
SIGNED_IN = ALL - {"anonymous"}
TEAMS = {"member", "rival"}
LICENSED = TEAMS | {"organizer"}
OWNERS = {"member", "organizer"}
MEMBER, RIVAL, ORGANIZER = {"member"}, {"rival"}, {"organizer"}
SIGNERS = TEAMS | {"pending"}
