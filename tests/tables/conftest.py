import pytest

from vmt_playback import open_run


@pytest.fixture
def imported(vmt, tmp_path):
    """Writes `files`, imports them with any flags, and opens the run. `said` has the output."""
    runs = []

    def import_files(files, *flags):
        files = {"table.csv": files} if isinstance(files, str) else files
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            if text is not None:
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        status, out, err = vmt("import", *files, *flags, "-o", f"run{len(runs)}")
        assert status == 0, err
        runs.append(open_run(f"run{len(runs)}"))
        import_files.said = out
        return runs[-1]

    yield import_files
    for run in runs:
        run.close()


@pytest.fixture
def refused(vmt, tmp_path):
    """Writes `files`, and returns the message with which they are refused. Nothing is written."""

    def refuse(files, *flags):
        files = {"table.csv": files} if isinstance(files, str) else files
        for name, text in files.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        before = set(tmp_path.iterdir())
        status, out, err = vmt("import", *files, *flags, "-o", "refused")
        assert (status, out, set(tmp_path.iterdir())) == (2, "", before), err
        return err

    return refuse
