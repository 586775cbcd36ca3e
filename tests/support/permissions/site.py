"""The pages and API operations at the heart of the site."""

from .roles import ALL, LICENSED, MEMBER, ORGANIZER, OWNERS, RIVAL, SIGNED_IN, SIGNERS, TEAMS

# Name, method, what `pk` or `id` stands for, and the roles that get past the door.
PAGES = [
    *(
        (name, "GET", None, ALL)
        for name in (
            "alive ready home api_docs challenge licence data overview leaderboard baselines verify"
        ).split()
    ),
    *(
        (name, "GET", None, SIGNED_IN)
        for name in "team submissions submit account account_export account_delete".split()
    ),
    ("metrics", "GET", None, set()),  # it takes the operator's token
    ("submit", "POST", None, TEAMS),
    ("submit_archive", "GET", None, SIGNED_IN),
    ("submit_archive", "POST", None, TEAMS),
    *(("submit_review", method, "checked", MEMBER) for method in ("GET", "POST")),
    ("new_token", "POST", None, SIGNED_IN),
    ("revoke_token", "POST", "token", MEMBER),
    ("baseline", "GET", "run", ALL),
    ("baseline_explanation", "GET", "run", LICENSED),
    ("baseline_file", "GET", "run", LICENSED),
    ("data_file", "GET", None, LICENSED),
    ("template", "GET", None, LICENSED),
    ("signature_copy", "GET", "signature", {"pending", "organizer"}),
    ("signature_document", "GET", "signature", {"pending", "organizer"}),
    ("team_action", "POST", None, TEAMS),
    ("team_action_on", "POST", "invitation", {"member", "unsigned"}),
    ("confirm", "POST", "checked", MEMBER),
    ("submission", "GET", "submission", OWNERS),
    ("submission_file", "GET", "submission", OWNERS),
    ("retry", "POST", "submission", OWNERS),
    ("choose", "POST", "submission", MEMBER),
    ("new_challenge", "GET", None, {"foreign organizer"}),
    *(("folder_upload", method, "upload", ORGANIZER) for method in ("GET", "POST")),
    *(
        (f"console{name}", method, stands_for, ORGANIZER)
        for methods, stands_for, names in [
            (
                "GET",
                None,
                " _people _teams _submissions _results _paper _results_analyse _records _export",
            ),
            (
                "GET POST",
                None,
                "_roster _settings _phase_new _licence _data _training _announcements",
            ),
            ("POST", None, "_approve _help_verify _add_organizer _publish"),
            ("GET POST", "signature", "_decide"),
            ("POST", "organizer", "_remove_organizer"),
            ("GET POST", "team", "_team"),
            ("GET POST", "phase", "_phase"),
            ("POST", "phase", "_phase_remove"),
            ("POST", "labels", "_settle_labels"),
            ("POST", "run", "_stop_run _resume_run _official"),
        ]
        for name in names.split(" ")
        for method in methods.split()
    ),
]
ROUTES = [
    *(
        (name, "GET", None, ALL)
        for name in (
            "openapi-json list_challenges get_challenge get_licence get_leaderboard list_boards"
        ).split()
    ),
    *((name, "POST", None, ALL) for name in ("sign_up", "create_token")),
    *(
        (name, "GET", None, SIGNED_IN)
        for name in "me export_me list_tokens list_invitations".split()
    ),
    *((name, "POST", None, SIGNED_IN) for name in ("sign_licence", "delete_me")),
    *(
        (name, "GET", None, LICENSED)
        for name in "list_files get_file get_template list_baselines".split()
    ),
    *((name, "GET", None, TEAMS) for name in ("get_team", "list_submissions")),
    *(
        (name, "POST", None, TEAMS)
        for name in "found_team leave_team hand_over dismiss invite offer_merge".split()
    ),
    *((name, "POST", None, TEAMS) for name in ("check_file", "create_submission")),
    *((name, "POST", None, TEAMS) for name in ("check_archive", "submit_archive")),
    *((name, "GET", None, ORGANIZER) for name in ("get_export", "get_paper_pack")),
    ("api-root", "GET", None, set()),
    ("describe_team", "PATCH", None, TEAMS),
    ("delete_token", "DELETE", "token", MEMBER),
    ("get_signature", "GET", None, SIGNERS),
    ("get_baseline_file", "GET", "run", LICENSED),
    ("accept_invitation", "POST", "invitation to rival", RIVAL),
    ("drop_invitation", "DELETE", "invitation", {"member", "unsigned"}),
    ("accept_merge", "POST", "offer", RIVAL),
    ("drop_merge", "DELETE", "offer", TEAMS),
    ("get_submission", "GET", "submission", OWNERS),
    ("get_submission_file", "GET", "submission", OWNERS),
    ("retry_submission", "POST", "submission", OWNERS),
    ("choose_submission", "POST", "submission", MEMBER),
]
ROWS = PAGES + [(f"api:{name}", *rest) for name, *rest in ROUTES]
