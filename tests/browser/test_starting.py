"""A first challenge from one table, by the steps in the docs, and a correction of that table."""

import pytest

from tests.support.folders import ratings_table
from tests.support.running import Site

pytestmark = [pytest.mark.slow, pytest.mark.thorough]
LONG = "arousal_as_the_mean_of_all_raters_after_their_scales_were_made_alike"


def test_from_a_table_to_a_draft_with_corrected_labels(tmp_path, visitor):
    table = ratings_table().rename(columns={"arousal": LONG})
    name = f"{LONG}.csv"
    with Site(tmp_path / "home") as site:
        link = site.admin("add_staff", "chair@example.org").split()[-1]
        chair = visitor(site.serve())
        chair.page.goto(link)
        chair.fill(password1="a long password", password2="a long password")
        chair.click("Change Password")
        chair.click("New challenge")
        chair.attach(table.to_csv(index=False).encode(), name, "[name=tables]")
        chair.click("Read the tables")
        chair.click("Score it")
        chair.sees("The generated sample scores CCC")
        chair.inspect("start")
        chair.fill(title="A first challenge", closes_0="2099-03-01T23:59:59")
        chair.page.get_by_label("Metric and kind of task").select_option("regression rmse")
        chair.click("Save and check")
        chair.sees("ranked by RMSE")
        chair.click("Create the draft")
        chair.sees("This is a draft")
        chair.click("Texts and phases")
        chair.sees("2099-03-02 08:59:59")
        chair.click("Folder and labels")
        table.loc[89, "valence"] = 0.5
        chair.attach(table.to_csv(index=False).encode(), "corrected.csv", "[name=table]")
        chair.click("Check the table")
        chair.sees("changed test labels")
        chair.inspect("corrected-table")
        chair.click("Switch to this version")
        chair.sees("Version 2 is in force")
