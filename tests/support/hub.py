"""A stand-in for the Hugging Face Hub on loopback, and the settings that point every client at it.

Each route names the client function whose source it was written from. Large files go by Git LFS's basic transfer: the
stand-in speaks neither Xet nor multipart uploads. Its checks of a card's metadata are our reading of the Hub's.
"""

import base64
import hashlib
import json
import re
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

#: Made-up tokens, each with its user, role and organisations.
TOKEN, READER, STRANGER = "made-up-writer", "made-up-reader", "made-up-stranger"
_USERS = {TOKEN: ("ada", "write", ["lab"]), READER: ("ada", "read", ["lab"]), STRANGER: ("bo", "write", [])}
_LARGE = (".safetensors", ".parquet", ".zip", ".bin", ".model")
_LICENCES = {"apache-2.0", "mit", "cc-by-4.0", "cc-by-sa-4.0", "cc-by-nc-nd-4.0", "other", "unknown"}
_ID = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)
_REPO = r"(?P<repo>[^/]+/[^/]+?)"
_API = rf"/api/(?P<kind>model|dataset|space)s/{_REPO}"
_SITE = rf"/(?:(?P<kind>dataset|space)s/)?{_REPO}"


class Refusal(Exception):
    """``hf_raise_for_status`` tells errors apart by these headers."""

    def __init__(self, status, message, code="", commit=""):
        named = {"X-Error-Message": message, "X-Error-Code": code, "X-Repo-Commit": commit}
        self.answer = status, {"error": message}, {name: value for name, value in named.items() if value}


@dataclass
class Repo:
    private: bool = True
    gated: bool = False
    #: Oldest first: the commit's id, and every file's content.
    commits: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def text(self, name="README.md"):
        return self.files[name].decode()

    def commit(self, changes):
        """``None`` deletes a file."""
        files = (self.files if self.commits else {}) | changes
        kept = {name: content for name, content in files.items() if content is not None}
        state = repr([list(self.commits), {name: _sha256(content) for name, content in kept.items()}])
        self.commits[hashlib.sha1(state.encode()).hexdigest()] = kept
        return self.head

    def at(self, revision):
        revision = unquote(revision or "main")
        commit = self.head if revision == "main" else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise Refusal(404, "Invalid rev id", "RevisionNotFound")
        return commit, self.commits[commit]


class Hub:
    def __init__(self):
        self.url, self.repos, self.objects = "", {}, {}
        #: The name of each route that was called, and of each large file that arrived.
        self.calls, self.uploads = [], []
        #: By a route's name, what to call before it. It may raise a ``Refusal``, or ``ConnectionError`` to hang up.
        self.before = {}

    def add(self, kind, name, files=None, **settings):
        """``files`` is a folder, or contents by name."""
        if isinstance(files, str | Path):
            files = {file.name: file.read_bytes() for file in Path(files).iterdir()}
        repo = self.repos[kind, name] = Repo(**settings)
        repo.commit({".gitattributes": b"*.safetensors filter=lfs\n", **(files or {})})
        return repo

    def answer(self, method, address, token, body):
        for route, (methods, pattern) in _ROUTES.items():
            if method in methods and (found := re.fullmatch(pattern, urlsplit(address).path)):
                self.calls.append(route)
                self.before.get(route, lambda: None)()
                parts = found.groupdict() | {"query": parse_qs(urlsplit(address).query)}
                return getattr(self, route)(_Call(self, token, body, parts))
        raise Refusal(404, f"The stand-in has no route for {method} {address}")

    #: By the docstring of ``HfApi.create_repo``, any Space but a static one needs it.
    has_paid_plan = False

    def whoami(self, call):
        """``HfApi.whoami``"""
        name, role, organisations = call.user()
        orgs = [{"name": one} for one in organisations]
        return 200, {"name": name, "orgs": orgs, "auth": {"accessToken": {"role": role}}}, {}

    def create(self, call):
        """``HfApi.create_repo``"""
        asked = json.loads(call.body)
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        call.require_writer(name)
        if (kind, name) in self.repos:
            raise Refusal(409, "You already created this repo")
        if kind == "space" and asked["sdk"] != "static" and not self.has_paid_plan:
            raise Refusal(402, "Spaces that run on compute need a subscription")
        first = {"README.md": f"---\nsdk: {asked['sdk']}\n---\n\nA new Space.\n".encode()} if kind == "space" else {}
        self.add(kind, name, first, private=asked.get("visibility") == "private")
        return 200, {"url": f"{self.url}/{'' if kind == 'model' else f'{kind}s/'}{name}"}, {}

    def validate(self, call):
        """``HfApi._validate_yaml``"""
        errors = [{"message": problem} for problem in card_problems(json.loads(call.body)["content"])]
        return 400 if errors else 200, {"errors": errors, "warnings": []}, {}

    def may_write(self, call):
        """``HfApi.auth_check``"""
        call.repo(write=True)
        return 200, {}, {}

    def info(self, call):
        """``HfApi.repo_info``"""
        repo = call.repo()
        commit, files = repo.at(call.parts["revision"])
        siblings = [{"rfilename": name} for name in files]
        return 200, {"id": call.parts["repo"], "sha": commit, "private": repo.private, "siblings": siblings}, {}

    def tree(self, call):
        """``HfApi.list_repo_tree``"""
        entries, folder = _entries(call.repo().at(call.parts["revision"])[1]), unquote(call.parts["path"] or "")
        if folder and entries.get(folder, {}).get("type") != "directory":
            raise Refusal(404, f"{folder} does not exist", "EntryNotFound")
        is_recursive = call.parts["query"].get("recursive", [""])[0].lower() == "true"
        inside = {name.removeprefix(f"{folder}/"): one for name, one in entries.items() if _is_in(name, folder)}
        return 200, [one for name, one in inside.items() if is_recursive or "/" not in name], {}

    def paths(self, call):
        """``HfApi.get_paths_info``"""
        entries = _entries(call.repo().at(call.parts["revision"])[1])
        return 200, [entries[name] for name in parse_qs(call.body.decode()).get("paths", []) if name in entries], {}

    def preupload(self, call):
        """``_commit_api._fetch_upload_modes``. By ``oid`` the client knows that a file has not changed."""
        files = call.repo(write=True).files
        modes = [
            {"path": name, "uploadMode": "lfs" if name.endswith(_LARGE) else "regular", "shouldIgnore": False}
            | ({"oid": _etag(name, files[name])} if name in files else {})
            for name in (file["path"] for file in json.loads(call.body)["files"])
        ]
        return 200, {"files": modes}, {}

    def batch(self, call):
        """``lfs.post_lfs_batch_info``. An object without ``actions`` is there already."""
        call.repo(write=True)
        objects = json.loads(call.body)["objects"]
        for one in (one for one in objects if one["oid"] not in self.objects):
            one["actions"] = {"upload": {"href": f"{self.url}/storage/{one['oid']}?signature=made-up"}}
        return 200, {"transfer": "basic", "objects": objects}, {}

    def upload(self, call):
        """``lfs._upload_single_part``"""
        if _sha256(call.body) != call.parts["oid"]:
            raise Refusal(400, "The content does not match its id")
        self.objects[call.parts["oid"]] = call.body
        self.uploads.append(call.parts["oid"])
        return 200, {}, {}

    def commit(self, call):
        """``_commit_api._prepare_commit_payload`` and ``_send_commit``"""
        repo = call.repo(write=True)
        header, *lines = map(json.loads, call.body.splitlines())
        if header["value"].get("parentCommit", repo.head) != repo.head:
            raise Refusal(412, "A commit has happened since. Please refresh and try again.")
        changes = {}
        for kind, value in ((line["key"], line["value"]) for line in lines):
            if kind == "deletedFile" and value["path"] not in repo.files:
                raise Refusal(404, "A file with this name doesn't exist", "EntryNotFound")
            if kind == "lfsFile" and value["oid"] not in self.objects:
                raise Refusal(400, "An LFS pointer pointed to a file that does not exist")
            sent = base64.b64decode(value["content"]) if kind == "file" else None
            changes[value["path"]] = self.objects[value["oid"]] if kind == "lfsFile" else sent
        commit = repo.commit(changes)
        return 200, {"commitOid": commit, "commitUrl": f"{self.url}/{call.parts['repo']}/commit/{commit}"}, {}

    def resolve(self, call):
        """``file_download.get_hf_file_metadata``, and evaluate's ``get_from_cache``"""
        repo, name = call.repo(), unquote(call.parts["path"])
        if repo.gated:
            raise Refusal(403 if call.token else 401, "Access to this model is restricted.", "GatedRepo")
        commit, files = repo.at(call.parts["revision"])
        if name not in files:
            raise Refusal(404, "Entry not found", "EntryNotFound", commit)
        return 200, files[name], {"X-Repo-Commit": commit, "ETag": f'"{_etag(name, files[name])}"'}


_ROUTES = {
    "whoami": (["GET"], "/api/whoami-v2"),
    "create": (["POST"], "/api/repos/create"),
    "validate": (["POST"], "/api/validate-yaml"),
    "may_write": (["GET"], f"{_API}/auth-check/write"),
    "info": (["GET"], f"{_API}(?:/revision/(?P<revision>[^/]+))?"),
    "tree": (["GET"], f"{_API}/tree/(?P<revision>[^/]+)(?:/(?P<path>.*))?"),
    "paths": (["POST"], f"{_API}/paths-info/(?P<revision>[^/]+)"),
    "preupload": (["POST"], f"{_API}/preupload/main"),
    "commit": (["POST"], f"{_API}/commit/main"),
    "batch": (["POST"], rf"{_SITE}\.git/info/lfs/objects/batch"),
    "upload": (["PUT"], r"/storage/(?P<oid>\w+)"),
    "resolve": (["GET", "HEAD"], f"{_SITE}/resolve/(?P<revision>[^/]+)/(?P<path>.+)"),
}


@dataclass
class _Call:
    hub: Hub
    token: str
    body: bytes
    parts: dict

    def user(self):
        if self.token not in _USERS:
            raise Refusal(401, "Invalid credentials in Authorization header")
        return _USERS[self.token]

    def owns(self, name):
        user, _, organisations = _USERS.get(self.token, (None, None, []))
        return name.partition("/")[0] in (user, *organisations)

    def require_writer(self, name):
        if self.user()[1] != "write" or not self.owns(name):
            raise Refusal(403, "You don't have the rights to write here")

    def repo(self, write=False):
        name = self.parts["repo"]
        repo = self.hub.repos.get((self.parts["kind"] or "model", name))
        if repo is None or (repo.private and not self.owns(name)):
            raise Refusal(404 if self.token else 401, "Repository not found", "RepoNotFound")
        if write:
            self.require_writer(name)
        return repo


def metadata(card):
    """Read as the client reads it, by YAML 1.1."""
    from huggingface_hub.repocard import REGEX_YAML_BLOCK

    found = REGEX_YAML_BLOCK.search(card)
    return yaml.safe_load(found[2]) if found else {}


def card_problems(card):
    values = metadata(card)

    def listed(key):
        return values[key] if isinstance(values.get(key), list) else [values[key]] if key in values else []

    yield from (f'"license" cannot be {one!r}' for one in listed("license") if one not in _LICENCES)
    results = [result for entry in listed("model-index") for result in entry["results"]]
    names = [*listed("base_model"), *listed("datasets"), *(result["dataset"]["type"] for result in results)]
    yield from (f"{name!r} is not an id" for name in names if not _ID.fullmatch(name))


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _etag(name, content):
    return _sha256(content) if name.endswith(_LARGE) else _blob_id(content)


def _is_in(name, folder):
    return not folder or name.startswith(f"{folder}/")


def _entries(files):
    folders = {str(parent) for name in files for parent in Path(name).parents[:-1]}
    entries = {name: {"type": "directory", "path": name, "oid": _blob_id(name.encode())} for name in folders}
    for name, content in files.items():
        entries[name] = {"type": "file", "path": name, "size": len(content), "oid": _blob_id(content)}
        if name.endswith(_LARGE):
            entries[name]["lfs"] = {"oid": _sha256(content), "size": len(content), "pointerSize": 130}
    return entries


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        with suppress(ConnectionError):
            try:
                status, content, headers = self.server.hub.answer(self.command, self.path, token, body)
            except Refusal as refusal:
                status, content, headers = refusal.answer
            if not isinstance(content, bytes):
                content, headers = json.dumps(content).encode(), headers | {"Content-Type": "application/json"}
            elif span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
                status, content = 206, content[int(span[1]) : int(span[2] or len(content)) + 1]
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

    do_GET = do_HEAD = do_POST = do_PUT = respond

    def log_message(self, *arguments):
        pass


@contextmanager
def stand_in_hub(monkeypatch, home):
    """While this lasts, this process and its children know no other Hub, cache or token."""
    hub = Hub()
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.hub, hub.url = hub, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        _point_clients_at(hub.url, monkeypatch, home)
        elsewhere = _refuse_other_hosts(monkeypatch)
        try:
            yield hub
        finally:
            server.shutdown()
    assert not elsewhere


def _point_clients_at(url, monkeypatch, home):
    # The clients read their variables once, when they are imported, which must be before any is set.
    import datasets
    import evaluate
    import transformers.utils.hub
    from huggingface_hub import constants, hf_api

    hub = {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(home / "hub"),
        "HF_TOKEN_PATH": str(home / "token"),
        "HF_STORED_TOKENS_PATH": str(home / "stored_tokens"),
        "AGENT_HARNESSES_PATH": str(home / "harnesses.json"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_XET": True,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    # Download counts and the dataset viewer are on hosts of their own.
    both = {"HF_ENDPOINT": url, "HF_UPDATE_DOWNLOAD_COUNTS": False}
    rows = {
        "HUB_DATASETS_URL": url + "/datasets/{repo_id}/resolve/{revision}/{path}",
        "HF_DATASETS_CACHE": home / "datasets",
        "DOWNLOADED_DATASETS_PATH": home / "datasets/downloads",
        "HF_HUB_OFFLINE": False,
        "USE_PARQUET_EXPORT": False,
    }
    metrics = {
        "HUB_EVALUATE_URL": url + "/spaces/{path}/resolve/{revision}/{name}",
        "DOWNLOADED_EVALUATE_PATH": home / "evaluate",
        "HF_EVALUATE_OFFLINE": False,
    }
    for owner, settings in (
        (constants, hub),
        (hf_api.api, {"endpoint": url}),
        (transformers.utils.hub, {"_hf_api": None}),
        (datasets.config, both | rows),
        (evaluate.config, both | metrics),
    ):
        for name, value in settings.items():
            monkeypatch.setattr(owner, name, value)
    for name in ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN_PATH", "HUGGING_FACE_HUB_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    switches = {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_UPDATE_DOWNLOAD_COUNTS": "0"}
    for name, value in (switches | {"HF_ENDPOINT": url, "HF_HOME": home, "HF_TOKEN": TOKEN, "no_proxy": "*"}).items():
        monkeypatch.setenv(name, str(value))


def _refuse_other_hosts(monkeypatch):
    """Clients swallow some failures, so the attempts are also listed."""
    look_up, attempts = socket.getaddrinfo, []

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            attempts.append(host)
            raise OSError(f"a test of the Hub tried to reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    return attempts
