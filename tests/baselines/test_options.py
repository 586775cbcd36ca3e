import pytest

from affectboard_baselines.options import Options, as_text
from affectboard_baselines.system import options_for
from affectboard_baselines.systems import SYSTEMS
from affectboard_scoring import Refusal

STORED = {
    "seeds": None,
    "epochs": None,
    "device": "auto",
    "short": False,
    "search": False,
    "encoder": None,
}


@pytest.mark.parametrize(
    ("system", "given", "expected"),
    [
        ("egemaps", {}, []),
        ("egemaps", {"epochs": 25, "encoder": "any", "device": "cpu"}, []),
        ("egemaps", {"epochs": 1, "seeds": 2}, ["1 epoch", "2 seeds"]),
        ("egemaps", {"short": True, "epochs": 25}, ["short recipe"]),
        ("egemaps", {"short": True, "epochs": 25, "seeds": 5}, []),
        ("egemaps", {"rate": "0.01", "batch": "8"}, ["rate=0.01"]),
        ("botw-svr", {"epochs": 1}, []),
        ("botw", {"search": True, "hidden": "256, 64, 16"}, []),
        ("botw", {"hidden": [8, 4]}, ["hidden=8,4"]),
        ("pretrained-audio", {"short": True, "encoder": "openai/whisper-small"}, []),
        ("pretrained-audio", {"encoder": "other"}, ["another encoder"]),
    ],
)
def test_a_departure_applies_to_the_system_and_differs_from_its_recipe(system, given, expected):
    options = Options(**STORED | given)
    assert SYSTEMS[system].departures(options) == expected
    assert SYSTEMS[system].departures(Options(**options.as_json())) == expected


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("name", SYSTEMS.built_in)
def test_every_setting_can_be_given_as_text(name, short):
    system = SYSTEMS[name]
    settings = system.settings.of(Options(short=short))
    assignments = [f"{key}={as_text(value)}" for key, value in vars(settings).items()]
    assert system.settings.of(options_for([system], assignments)) == settings


def test_an_option_goes_to_the_systems_that_have_it():
    botw, svr = SYSTEMS["botw"], SYSTEMS["botw-svr"]
    options = options_for([botw, svr], ["epsilon=0.1", "hidden="])
    assert botw.departures(options) == ["hidden="]
    assert svr.departures(options) == ["epsilon=0.1"]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("rate", "has no value"),
        ("rat=1", "'rat' is no option of botw.*rate"),
        ("device=cpu", "no option"),
        ("seeds=3", "given twice"),
        ("rate=fast", "rate cannot be 'fast'"),
        ("rate=inf", "cannot be"),
        ("rate=nan", "cannot be"),
        ("batch=0", ">= 1"),
        ("batch=1.5", "cannot be"),
        ("hidden=8,x", "cannot be"),
        ("l2_choices=", "cannot be"),
        ("optimiser=sgd", "cannot be"),
    ],
)
def test_a_wrong_assignment_is_refused(assignment, message):
    with pytest.raises(Refusal, match=message):
        options_for([SYSTEMS["botw"]], [assignment], seeds=2)
