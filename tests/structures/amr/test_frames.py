import shutil

import pytest

from srllm.core.errors import InputError
from srllm.structures.amr.frames import Argument, load_frames

MOOR = """<?xml version="1.0"?>
<frameset><predicate lemma="moor">
  <roleset id="moor.01" name="tie up a boat"><roles>
    <role descr="sailor" f="PAG" n="0"/>
    <role n='2' f='gol' descr='quay &amp; post -> berth'><rolelinks/></role>
    <role descr="when" f="TMP" n="m"/>
    <!-- <role descr="rope" f="MNR" n="3"/> -->
  </roles><note>An <unclosed> tag, as some published files have.</note></roleset>
  <roleset id="moor_up.02" name="the same"><roles/></roleset>
</predicate></frameset>
"""
FRAMES = {
    "moor-01": {"arg0": Argument("sailor", "PAG"), "arg2": Argument("quay & post -> berth", "GOL")},
    "moor-up-02": {},
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "propbank/frames").mkdir(parents=True)
    (tmp_path / "propbank/frames/moor.xml").write_text(MOOR)
    (tmp_path / "propbank/README.md").write_text('<roleset id="example.01">')
    return tmp_path / "propbank"


def test_a_folder_and_one_file(folder):
    assert load_frames(folder) == load_frames(folder / "frames/moor.xml") == FRAMES


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_an_archive(folder, tmp_path, kind):
    assert load_frames(shutil.make_archive(tmp_path / "packed", kind, folder)) == FRAMES


def test_what_holds_no_frames_is_refused(folder, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "graphs.txt").write_text("(o / owl)")
    for name, problem in [("empty", "no PropBank frames"), ("graphs.txt", "no PropBank"), ("absent", "no such file")]:
        with pytest.raises(InputError, match=problem):
            load_frames(tmp_path / name)


def test_a_download_that_was_cut_off_is_refused(folder, tmp_path):
    (folder / "frames/long.xml").write_text(MOOR + " ".join(map(str, range(50_000))))
    archive = tmp_path / "packed.tar.gz"
    shutil.make_archive(tmp_path / "packed", "gztar", folder)
    archive.write_bytes(archive.read_bytes()[:40_000])
    with pytest.raises(InputError, match="Download the frames again"):
        load_frames(archive)


def test_the_published_frames_are_read_though_some_files_are_not_well_formed(shared):
    frames = load_frames(shared / "data/propbank/propbank-frames.tar.gz")
    assert {"give-up-07", "check-01", "rend-01", "have-rel-role-91", "street-address-91"} <= frames.keys()
    assert sorted(frames["give-01"]) == ["arg0", "arg1", "arg2"]
