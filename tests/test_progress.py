from skcausal_ling import _progress


def run(monkeypatch, seconds_each, n_items, step="Counting"):
    ticks = iter(range(0, 10**6, seconds_each))
    monkeypatch.setattr(_progress, "monotonic", lambda: next(ticks))
    monkeypatch.setattr(_progress, "_last_lines", {})
    assert list(_progress.progress(range(n_items), step)) == list(range(n_items))


def test_a_short_job_is_silent(monkeypatch, capsys):
    run(monkeypatch, 1, 4)
    assert capsys.readouterr() == ("", "")


def test_a_long_job_names_its_step_now_and_then(monkeypatch, capsys):
    run(monkeypatch, 1, 60)
    out, err = capsys.readouterr()
    assert not out
    assert err == "Counting: 5 of 60, after 5 s\nCounting: 35 of 60, after 35 s\n"
