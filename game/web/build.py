"""Builds the browser game as static files. It needs pip, Node and npm, but not the game's own packages."""

import argparse
import base64
import gzip
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import urljoin, urlsplit

PYODIDE = "314.0.8"
WHEELS = ("--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14")
"""The wheels that this Pyodide can load. Their versions are the ones in constraints.txt."""

WEB = Path(__file__).resolve().parent
ROOT = WEB.parents[1]
CACHE = WEB / ".cache"
PACKAGES = ("game/strata_rules", "game/strata_game", "events/strata_events")
PREVIEW = "preview.png"
PIP_INSTALL = (
    *(sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"),
    *("--no-compile", "--only-binary", ":all:"),
)
DESKTOP_ONLY = {"cli", "desktop", "__main__.py"}


def build(output: Path, server: str = "", link: str = "") -> None:
    if any(output.glob("*")) and not any(output.glob("assets/game-*.bin")):
        sys.exit(f"{output} holds files that are not the game's: choose a new or empty folder.")
    packed = pack()
    files = {path.name: path.read_bytes() for path in sorted((WEB / "static").iterdir())}
    files["settings.json"] = json.dumps({"server": server, "link": link}).encode()
    files["nunito.woff"] = (subset_typeface() / "nunito.woff").read_bytes()
    files["licenses.txt"] = (packed / "licenses.txt").read_bytes()
    archives = {path.stem: path.read_bytes() for path in sorted(packed.glob("*.bin"))}
    names = {name: f"{name}-{digest([content])}.bin" for name, content in archives.items()}
    described = json.loads((packed / "modules.json").read_bytes()) | {
        "files": {name: f"../{file}" for name, file in names.items()},
        "firstBytes": sum(len(content) for name, content in archives.items() if name != "deferred"),
        "deferredIntegrity": integrity(archives["deferred"]),
    }
    scripts = {path.name: path.read_bytes() for path in sorted((WEB / "scripts").iterdir())}
    scripts["build.js"] = f"export default {json.dumps(described)};\n".encode()
    version = digest([*files.values(), *scripts.values()])
    files |= {f"assets/{names[name]}": content for name, content in archives.items()}
    files |= {f"assets/{version}/{name}": content for name, content in scripts.items()}

    def fill(name: str, **values: str) -> bytes:
        return Template(files.pop(name).decode()).safe_substitute(values).encode()

    files["index.html"] = fill(
        "index.html", scripts=f"assets/{version}", preview=escape(preview_address(link))
    )
    # Some hosts rewrite pages and scripts as they serve them, so only the archives are checked.
    kept = {
        path: integrity(files[path]) if path.endswith(".bin") else ""
        for path in files
        if path not in ("sw.js", PREVIEW)
    }
    files["sw.js"] = fill("sw.js", build=version, files=json.dumps(kept, indent=2))
    shutil.rmtree(output / "assets", ignore_errors=True)
    for path, content in files.items():
        (output / path).parent.mkdir(parents=True, exist_ok=True)
        (output / path).write_bytes(content)


def preview_address(link: str) -> str:
    """The address of the picture for link previews. Most sites need it to be absolute."""
    page = urlsplit(link)
    folder = page.path if page.path.endswith(("/", ".html")) else f"{page.path}/"
    return urljoin(page._replace(path=folder).geturl(), PREVIEW) if link else PREVIEW


def download_pyodide() -> Path:
    """The folder of Pyodide as it is published."""

    def download(folder: Path) -> None:
        run("npm", "pack", "--silent", "--pack-destination", folder, f"pyodide@{PYODIDE}")
        shutil.unpack_archive(next(folder.glob("*.tgz")), folder)

    return cached("pyodide", PYODIDE, download) / "package"


def download_packages() -> Path:
    constraints = ROOT / "constraints.txt"

    def download(folder: Path) -> None:
        run(*PIP_INSTALL, *WHEELS, "--target", folder, "-c", constraints, "pydantic")

    return cached("packages", digest([constraints.read_bytes(), str(WHEELS).encode()]), download)


def subset_typeface() -> Path:
    """A folder with the part of the typeface that the game needs, as nunito.woff, and its licence."""
    constraints, script = ROOT / "constraints.txt", WEB / "typeface.py"

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as tools:
            run(*PIP_INSTALL, "--target", tools, "-c", constraints, "fonttools", "fontpkg-nunito")
            run(sys.executable, shutil.copy(script, tools), folder)

    return cached("typeface", digest([constraints.read_bytes(), script.read_bytes()]), make)


def pack() -> Path:
    """A folder with each large file as NAME.bin, and with what the scripts must know about them."""
    pyodide, packages = download_pyodide(), download_packages()
    sources = {
        path.relative_to((ROOT / package).parent): path.read_bytes()
        for package in PACKAGES
        for path in sorted((ROOT / package).rglob("*.py"))
        if DESKTOP_ONLY.isdisjoint(path.relative_to(ROOT).parts)
    }

    def make(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            shutil.copytree(
                packages, work / "packages", ignore=shutil.ignore_patterns("v1", "mypy.py", "bin")
            )
            for path, source in sources.items():
                (work / "game" / path).parent.mkdir(parents=True, exist_ok=True)
                (work / "game" / path).write_bytes(source)
            run("node", WEB / "pack.mjs", pyodide, work)
            first = {
                "loader": pyodide / "pyodide.mjs",
                "runtime": pyodide / "pyodide.asm.mjs",
                "wasm": pyodide / "pyodide.asm.wasm",
                "stdlib": work / "stdlib.zip",
                "game": work / "game.zip",
            }
            for name, path in first.items():
                # Python 3.15 compresses less by default.
                compressed = gzip.compress(path.read_bytes(), compresslevel=9, mtime=0)
                (folder / f"{name}.bin").write_bytes(compressed)
            shutil.copy(work / "deferred.zip", folder / "deferred.bin")
            # Pyodide's own list of packages is left out, for the game loads none of them.
            lock = {"info": json.loads((pyodide / "pyodide-lock.json").read_bytes())["info"], "packages": {}}
            modules = json.loads((work / "modules.json").read_bytes())
            (folder / "modules.json").write_text(json.dumps(modules | {"lock": lock}))
        (folder / "licenses.txt").write_text(licenses(packages), encoding="utf-8")

    recipe = [path.read_bytes() for path in sorted([*WEB.glob("*.py"), *WEB.glob("*.mjs")])]
    return cached(
        "packed", digest([*recipe, f"{packages.name}{list(sources)}".encode(), *sources.values()]), make
    )


def licenses(packages: Path) -> str:
    pyodide = (
        f"This game runs on Pyodide {PYODIDE}, which is under the Mozilla Public License 2.0 and includes "
        "CPython, under the Python Software Foundation License. Its source is at https://github.com/pyodide/pyodide."
    )
    texts = [
        f"{path.parents[1].stem}\n\n{path.read_text(encoding='utf-8')}"
        for path in sorted(packages.glob("*.dist-info/licenses/*"))
    ]
    typeface = (subset_typeface() / "LICENSE").read_text(encoding="utf-8")
    return "\n\n\n".join([pyodide, *texts, f"Nunito\n\n{typeface}"])


def cached(step: str, version: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills, which is kept until the step's version changes."""
    folder = CACHE / step / version
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            made = Path(scratch, version)
            made.mkdir()
            make(made)
            with suppress(OSError):  # Another build was quicker.
                made.rename(folder)
        for outdated in set(folder.parent.iterdir()) - {folder}:
            shutil.rmtree(outdated, ignore_errors=True)
    return folder


def run(program: str, *arguments: object) -> None:
    if not (found := shutil.which(program)):
        sys.exit(f"Building the browser game needs {program}: install Node.js 18 or later, with npm.")
    if subprocess.run([found, *map(str, arguments)], stdout=subprocess.DEVNULL).returncode:
        sys.exit(f"The browser game was not built, because {Path(program).name} failed.")


def digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]


def integrity(content: bytes) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content).digest()).decode()}"


def public_address(text: str) -> str:
    """Check an address that every player can read. A secure page may use plain HTTP only on loopback."""
    parts = urlsplit(text := text.strip())
    is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if text and (not (parts.scheme == "https" or is_local) or not parts.hostname or "@" in parts.netloc):
        raise argparse.ArgumentTypeError("use an address with no password, such as https://relay.example.org")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=WEB / "dist", help="the folder to fill")
    parser.add_argument("--server", type=public_address, default="", help="the statistics server to offer")
    parser.add_argument(
        "--link", type=public_address, default="", help="the address that shared results link to"
    )
    options = parser.parse_args()
    build(options.output, options.server, options.link)
    print(f"The browser game is in {options.output}")


if __name__ == "__main__":
    main()
