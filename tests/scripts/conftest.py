import sys
import threading
from pathlib import Path
from textwrap import dedent

import pytest

from vmt_recorder.scripts import Script, ScriptRecorder, recording


@pytest.fixture
def record_script(in_empty_folder, tmp_path, monkeypatch, capsys):
    """Records source as model.py in this process, with chance left alone. Gives the stderr."""

    def record(source, stem="run", *, every=None, arguments=(), force=False):
        Path("model.py").write_text(dedent(source), encoding="utf-8")
        script, exit_handlers = Script("model.py", arguments, 7, every), []
        recorder = ScriptRecorder(script, stem and Path(stem), force=force)
        with monkeypatch.context() as patch:
            patch.setattr(recording, "fix_chance", lambda seed: None)
            patch.setattr("atexit.register", exit_handlers.append)
            for name in ("argv", "path", "meta_path"):
                patch.setattr(sys, name, list(getattr(sys, name)))
            patch.setattr(sys, "excepthook", sys.excepthook)
            patch.setattr(threading, "excepthook", threading.excepthook)
            patch.setitem(sys.modules, "__main__", sys.modules["__main__"])
            # Other tests have loaded it, and it would look as if the script had started workers.
            for name in [name for name in sys.modules if ".popen_" in name]:
                patch.delitem(sys.modules, name)
            try:
                recorder.run()
            finally:
                exit_handlers[0]()
        return capsys.readouterr().err

    yield record
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
