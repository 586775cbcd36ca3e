from affectboard.backups.named_files import named_by
from affectboard.submissions.models import Submission


def test_an_answer_that_looks_like_a_stored_file_is_not_taken_for_one():
    real, typed = (f"submissions/demo/{digit * 32}" for digit in "01")
    row = Submission(stored=real, size=5, answers={"document": typed})
    assert named_by(row) == {real: 5}
