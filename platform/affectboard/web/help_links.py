"""Which section of the manual explains each page of the site."""

from django.urls import reverse

from .manual import address_of

# The names of URLs, by their section.
SECTIONS = {
    "participants": "challenge website_page",
    "participants#in-the-browser": "licence data team account_signup",
    "participants#one-archive-for-several-tracks": "submit_archive submit_review",
    "participants#your-account": "account account_delete",
    "scoring#what-to-send": "submit confirm",
    "sending-code": "submit_code submit_zip",
    "taking-code#the-consoles-code-page": "console_code console_code_run",
    "long-jobs": "errand",
    "scoring#uncertainty": "console_results_analyse",
    "rules#attempts": "submissions console_submissions",
    "rules#who-sees-which-score": "submission verify",
    "rules#ranking": "leaderboard overview",
    "rules": "console_phase console_phase_new console_settings",
    "baselines": "baselines baseline console_training",
    "text-baselines#relevance": "baseline_explanation",
    "data-at-a-glance": "data_glance data_glance_of data_item",
    "papers#handing-in-a-paper": "paper",
    "papers": "console_papers",
    "questions": "questions question question_ask",
    "questions#announcements": "console_announcements console_announcement",
    "questions#mail": "mail_choices",
    "api": "api_docs",
    "starting-a-challenge#in-the-browser": "new_challenge start",
    "starting-a-challenge#correct-a-guess": "start_confirm",
    "organizers#the-console": "console console_records organizer_invitation",
    "organizers#approving-signatures": "console_people console_decide console_licence",
    "organizers#people-who-signed-on-paper": "console_roster",
    "organizers#deciding-about-a-team": "console_teams console_team console_team_member",
    "organizers#changing-a-running-challenge": "console_data folder_upload",
    "organizers#correcting-one-table": "console_correct_file",
    "organizers#closing": "console_results",
    "website#editing-in-the-console": "console_website console_pictures",
    "website#writing-a-page": (
        "console_website_description console_website_new console_website_page"
    ),
    "ending-a-challenge": "console_ending",
    "ending-a-challenge#copy-for-next-year": "console_ending_copy",
    "ending-a-challenge#delete": "console_ending_delete",
}
_SECTION_OF = {view: section for section, views in SECTIONS.items() for view in views.split()}


def help_for(view: str | None) -> str:
    """The address of the section for a URL's name, or else of the manual's contents."""
    section = _SECTION_OF.get(view or "")
    return address_of(section) if section else reverse("manual")
