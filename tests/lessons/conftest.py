from tests.video.conftest import demo as demo
