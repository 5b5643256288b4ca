"""What `run` and `ui` give a script: JSON, exit codes, and the tables of checks and failures."""

import json
import socket

from two_cohorts import command, people, states


def test_json_gives_each_steps_state_time_reason_and_checks(small):
    small.write("clinic.csv", "nothing,useful\n1,2\n")
    small.write("other.csv", people(32, "OTHER"))
    result = command(small, "run", "--format", "json")
    rows = {row["asset"]: row for row in json.loads(result.stdout)}
    assert result.exit_code == 1
    assert [rows[key]["state"] for key in ("cohorts/clinic", "cohorts/other", "models/m")] == [
        "failed",
        "made",
        "skipped",
    ]
    assert "participant_id" in rows["cohorts/clinic"]["reason"]
    assert "changed" in rows["cohorts/other"]["reason"]
    assert rows["cohorts/other"]["seconds"] > 0
    assert {"name": "ages_known", "passed": True, "detail": "0 visits without an age."} in rows["cohorts/other"][
        "checks"
    ]


def test_a_failed_check_is_in_the_store_and_fails_the_run_on_request_though_its_step_is_reused(small):
    # The model learns from 20 people.
    assert small.sql("SELECT asset, model, passed FROM checks WHERE name = 'enough_to_learn_from'") == [
        ("models/m", "m", False)
    ]
    result = command(small, "run", "--fail-on", "warning")
    assert result.exit_code == 3
    assert "0 made" in result.stderr
    assert "enough_to_learn_from of models/m" in result.stderr
    assert command(small, "run", "--fail-on", "warning", "--cohort", "other").exit_code == 0


def test_a_failure_stays_in_the_status_table_until_its_step_succeeds(small):
    (small.folder / "other.csv").rename(small.folder / "away.csv")
    assert small.run() == []
    small.load().run(cohorts=["clinic"])
    assert states(small) == {"cohorts/other": "failed"}
    (small.folder / "away.csv").rename(small.folder / "other.csv")
    assert small.run() == []
    assert states(small) == {}
    assert len(small.load().store.versions()) == 1


def test_a_busy_port(small):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command(small, "ui", "--port", str(taken.getsockname()[1]))
    assert result.exit_code == 1
    assert "Choose another with --port" in result.stderr
