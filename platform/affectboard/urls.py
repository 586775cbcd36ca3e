from django.urls import URLPattern, URLResolver, include, path

from .accounts import deletion_page
from .accounts import views as accounts
from .api.root import api, docs
from .challenges import views as challenges
from .core import views as core
from .leaderboards import entry_views as entries
from .leaderboards import views as leaderboards
from .organizing.views import data, overview, people, results, roster, rules, signatures
from .organizing.views import training as console_training
from .participation import views as participation
from .submissions import views as submissions
from .training import views as training

handler400, handler403, handler404, handler500 = (
    core.bad_request,
    core.forbidden,
    core.not_found,
    core.server_error,
)

console = [
    path("", overview.overview, name="console"),
    path("people/", people.people, name="console_people"),
    path("people/verify/", people.help_verify, name="console_help_verify"),
    path("people/roster/", roster.roster, name="console_roster"),
    path("signatures/approve/", signatures.approve, name="console_approve"),
    path("signatures/<int:pk>/", signatures.signature, name="console_decide"),
    path("organizers/", people.add_organizer, name="console_add_organizer"),
    path("organizers/<int:pk>/remove/", people.remove_organizer, name="console_remove_organizer"),
    path("teams/", people.teams, name="console_teams"),
    path("teams/<int:pk>/", people.team, name="console_team"),
    path("submissions/", overview.submissions, name="console_submissions"),
    path("settings/", rules.settings, name="console_settings"),
    path("phases/new/", rules.phase, name="console_phase_new"),
    path("phases/<int:pk>/", rules.phase, name="console_phase"),
    path("phases/<int:pk>/remove/", rules.remove_phase, name="console_phase_remove"),
    path("licence/", rules.licence, name="console_licence"),
    path("data/", data.data, name="console_data"),
    path("data/<int:pk>/", data.settle_labels, name="console_settle_labels"),
    path("baselines/", console_training.training, name="console_training"),
    path("baselines/<int:pk>/stop/", console_training.stop, name="console_stop_run"),
    path("announcements/", overview.announcements, name="console_announcements"),
    path("results/", results.results, name="console_results"),
    path("results/<slug:phase>/publish/", results.publish, name="console_publish"),
    path("results/<slug:phase>/paper.zip", results.paper, name="console_paper"),
    path(
        "results/<slug:phase>/tracks/<slug:track>/", results.analyse, name="console_results_analyse"
    ),
    path("records/", overview.records, name="console_records"),
    path("records/<slug:name>.csv", overview.export_table, name="console_export"),
]

challenge: list[URLPattern | URLResolver] = [
    path("tracks/<slug:track>/leaderboard/", leaderboards.leaderboard, name="leaderboard"),
    path("leaderboard/", leaderboards.overview, name="overview"),
    path("", challenges.challenge, name="challenge"),
    path("licence/", participation.licence, name="licence"),
    path("signatures/<int:pk>/copy.txt", participation.signature_copy, name="signature_copy"),
    path(
        "signatures/<int:pk>/document.pdf",
        participation.signature_document,
        name="signature_document",
    ),
    path("data/", participation.data, name="data"),
    path("data/<file:name>", participation.data_file, name="data_file"),
    path("team/", participation.team, name="team"),
    path("team/<slug:action>/", participation.team_action, name="team_action"),
    path("team/<slug:action>/<int:pk>/", participation.team_action, name="team_action_on"),
    path("submissions/", submissions.submissions, name="submissions"),
    path("tracks/<slug:track>/submit/", submissions.submit, name="submit"),
    path("tracks/<slug:track>/template.csv", submissions.template, name="template"),
    path("checked/<int:pk>/", submissions.confirm, name="confirm"),
    path("baselines/", training.baselines, name="baselines"),
    path("baselines/<int:pk>/", training.baseline, name="baseline"),
    path("baselines/<int:pk>/explanation/", training.explanation, name="baseline_explanation"),
    path("baselines/<int:pk>/files/<file:name>", training.baseline_file, name="baseline_file"),
    path("console/", include(console)),
]

urlpatterns = [
    path("healthz", core.alive, name="alive"),
    path("c/<slug:slug>/", include(challenge)),
    path("api/v1/docs", docs, name="api_docs"),
    path("api/v1/", api.urls),
    path("", challenges.home, name="home"),
    path("readyz", core.ready, name="ready"),
    path("submissions/<int:pk>/", entries.submission, name="submission"),
    path("submissions/<int:pk>/file", submissions.submission_file, name="submission_file"),
    path("submissions/<int:pk>/choose/", submissions.choose, name="choose"),
    path("submissions/<int:pk>/retry/", submissions.retry, name="retry"),
    path("verify/<slug:proof>/", entries.verify, name="verify"),
    path("new/", data.new_challenge, name="new_challenge"),
    path("uploads/<int:pk>/", data.folder_upload, name="folder_upload"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", accounts.new_token, name="new_token"),
    path("account/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("account/export.json", accounts.account_export, name="account_export"),
    path("account/delete/", deletion_page.account_delete, name="account_delete"),
    path("accounts/", include("allauth.urls")),
]
