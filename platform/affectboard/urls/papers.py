"""The addresses of teams' papers."""

from django.urls import path

from ..console.papers import all_papers, papers
from ..pages.papers import paper, paper_file, submission_answers

of_challenge = [
    path("paper/", paper, name="paper"),
    path("console/papers/", papers, name="console_papers"),
    path("console/papers.zip", all_papers, name="console_papers_zip"),
]
of_site = [
    path("papers/<int:pk>.pdf", paper_file, name="paper_file"),
    path("submissions/<int:pk>/answers/", submission_answers, name="submission_answers"),
]
