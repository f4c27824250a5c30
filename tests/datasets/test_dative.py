import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
import rdata

from skcausal_ling.datasets import _dative, fetch_dative


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server that stands in for the real address, with a three-row table."""
    table = pd.DataFrame(
        {
            "Speaker": pd.Series([None, "S1", None], dtype=object),
            "Verb": pd.Categorical(["give", "send", "give"]),
            "LengthOfRecipient": [1, 2, 3],
            "LengthOfTheme": [3, 2, 1],
            "RealizationOfRecipient": pd.Categorical(["NP", "PP", "NP"]),
        }
    )
    rdata.write_rda(tmp_path / "served.rda", {"dative": table})

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.hits += 1
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.content)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.hits, httpd.status, httpd.content = 0, 200, (tmp_path / "served.rda").read_bytes()
        monkeypatch.setattr(_dative, "URL", f"http://127.0.0.1:{httpd.server_port}/dative.rda")
        monkeypatch.setattr(_dative, "SHA256", hashlib.sha256(httpd.content).hexdigest())
        monkeypatch.delenv("SKCAUSAL_LING_DATA", raising=False)
        monkeypatch.setenv("SKCAUSAL_LING_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


def test_downloads_once(server):
    first, second = fetch_dative(), fetch_dative(include_verb=True)
    assert server.hits == 1
    assert first.groups.tolist() == ["written-0", "S1", "written-2"]
    assert "Verb" not in first.data and "Verb" in first.frame and "Verb" in second.data


def test_damaged_copy_is_replaced(server, tmp_path):
    fetch_dative()
    (copy,) = (tmp_path / "cache").rglob("*.rda")
    copy.write_bytes(server.content[:20])
    assert len(fetch_dative().target) == 3
    assert copy.read_bytes() == server.content


@pytest.mark.parametrize(
    ("fault", "message"), [({"content": b"<html>"}, "SHA256"), ({"status": 404}, "404")]
)
def test_failed_download_leaves_nothing(server, tmp_path, fault, message):
    vars(server).update(fault)
    with pytest.raises(OSError, match=f"{message}.*SKCAUSAL_LING_DATA"):
        fetch_dative()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_data_folder_without_the_table_downloads_nothing(server, tmp_path, monkeypatch):
    monkeypatch.setenv("SKCAUSAL_LING_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="SKCAUSAL_LING_DATA is set"):
        fetch_dative()
    assert server.hits == 0


@pytest.mark.filterwarnings("error")
def test_real_table_equals_the_export_from_r(data_dir):
    content = (data_dir / "tables/dative.rda").read_bytes()
    assert hashlib.sha256(content).hexdigest() == _dative.SHA256
    dative = fetch_dative()
    exported = pd.read_csv(data_dir / "tables/dative.csv")
    pd.testing.assert_frame_equal(dative.frame.astype(exported.dtypes), exported)
    assert dative.data.shape == (3263, 12)
    assert dative.groups.notna().all() and dative.groups.nunique() == 1327
