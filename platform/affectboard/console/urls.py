"""The console's addresses, below a challenge's own."""

from django.urls import path

from . import (
    comparing,
    data,
    people,
    records,
    results,
    roster,
    rules,
    signatures,
    status,
    training,
)

urlpatterns = [
    path("", status.overview, name="console"),
    path("people/", people.people, name="console_people"),
    path("people/verify/", people.help_verify, name="console_help_verify"),
    path("people/roster/", roster.roster, name="console_roster"),
    path("signatures/approve/", signatures.approve, name="console_approve"),
    path("signatures/<int:pk>/", signatures.signature, name="console_decide"),
    path("organizers/", people.add_organizer, name="console_add_organizer"),
    path("organizers/<int:pk>/remove/", people.remove_organizer, name="console_remove_organizer"),
    path("teams/", people.teams, name="console_teams"),
    path("teams/<int:pk>/", people.team, name="console_team"),
    path("submissions/", records.submissions, name="console_submissions"),
    path("settings/", rules.settings, name="console_settings"),
    path("phases/new/", rules.phase, name="console_phase_new"),
    path("phases/<int:pk>/", rules.phase, name="console_phase"),
    path("phases/<int:pk>/remove/", rules.remove_phase, name="console_phase_remove"),
    path("licence/", rules.licence, name="console_licence"),
    path("data/", data.data, name="console_data"),
    path("data/<int:pk>/", data.settle_labels, name="console_settle_labels"),
    path("baselines/", training.training, name="console_training"),
    path("baselines/<int:pk>/stop/", training.stop, name="console_stop_run"),
    path("baselines/<int:pk>/resume/", training.resume, name="console_resume_run"),
    path("baselines/official/<slug:track>/", training.official, name="console_official"),
    path("results/", results.results, name="console_results"),
    path("results/<slug:phase>/publish/", results.publish, name="console_publish"),
    path("results/<slug:phase>/paper.zip", results.paper, name="console_paper"),
    path(
        "results/<slug:phase>/tracks/<slug:track>/",
        comparing.analyse,
        name="console_results_analyse",
    ),
    path("records/", records.records, name="console_records"),
    path("records/<slug:name>.csv", records.export_table, name="console_export"),
]
