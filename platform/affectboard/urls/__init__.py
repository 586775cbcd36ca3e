from django.urls import URLPattern, URLResolver, include, path

from ..api.root import api, docs
from ..console import data
from ..pages import (
    account,
    archives,
    baselines,
    challenges,
    errors,
    explanations,
    health,
    leaderboards,
    licence,
    submission,
    submitting,
    team,
)
from . import (
    code,
    drafting,
    ending,
    errands,
    glance,
    manual,
    membership,
    papers,
    questions,
    website,
)

FEATURES = (website, questions, glance, drafting, papers, ending, errands, membership, code, manual)

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error

challenge: list[URLPattern | URLResolver] = [
    path("tracks/<slug:track>/leaderboard/", leaderboards.leaderboard, name="leaderboard"),
    path("leaderboard/", leaderboards.overview, name="overview"),
    path("", challenges.challenge, name="challenge"),
    path("licence/", licence.licence, name="licence"),
    path("signatures/<int:pk>/copy.txt", licence.signature_copy, name="signature_copy"),
    path(
        "signatures/<int:pk>/document.pdf",
        licence.signature_document,
        name="signature_document",
    ),
    path("data/", licence.data, name="data"),
    path("data/<file:name>", licence.data_file, name="data_file"),
    path("team/", team.team, name="team"),
    path("team/<slug:action>/", team.team_action, name="team_action"),
    path("team/<slug:action>/<int:pk>/", team.team_action, name="team_action_on"),
    path("submissions/", submitting.submissions, name="submissions"),
    path("tracks/<slug:track>/submit/", submitting.submit, name="submit"),
    path("tracks/<slug:track>/template.csv", submitting.template, name="template"),
    path("checked/<int:pk>/", submitting.confirm, name="confirm"),
    path("submit/", archives.upload, name="submit_archive"),
    path("submit/<int:pk>/", archives.review, name="submit_review"),
    path("baselines/", baselines.baselines, name="baselines"),
    path("baselines/<int:pk>/", baselines.baseline, name="baseline"),
    path("baselines/<int:pk>/explanation/", explanations.explanation, name="baseline_explanation"),
    path("baselines/<int:pk>/files/<file:name>", baselines.baseline_file, name="baseline_file"),
    path("console/", include("affectboard.console.urls")),
    *(address for feature in FEATURES for address in feature.of_challenge),
]

urlpatterns = [
    path("healthz", health.alive, name="alive"),
    path("c/<slug:slug>/", include(challenge)),
    path("api/v1/docs", docs, name="api_docs"),
    path("api/v1/", api.urls),
    path("", challenges.home, name="home"),
    path("readyz", health.ready, name="ready"),
    path("metrics", health.metrics, name="metrics"),
    path("submissions/<int:pk>/", submission.submission, name="submission"),
    path("submissions/<int:pk>/file", submitting.submission_file, name="submission_file"),
    path("submissions/<int:pk>/choose/", submitting.choose, name="choose"),
    path("submissions/<int:pk>/retry/", submitting.retry, name="retry"),
    path("verify/<slug:proof>/", submission.verify, name="verify"),
    path("new/", data.new_challenge, name="new_challenge"),
    path("uploads/<int:pk>/", data.folder_upload, name="folder_upload"),
    path("account/", account.account, name="account"),
    path("account/tokens/", account.new_token, name="new_token"),
    path("account/tokens/<int:pk>/revoke/", account.revoke_token, name="revoke_token"),
    path("account/export.json", account.account_export, name="account_export"),
    path("account/delete/", account.account_delete, name="account_delete"),
    path("accounts/", include("allauth.urls")),
    *(address for feature in FEATURES for address in feature.of_site),
]
