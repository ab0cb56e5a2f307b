import os
import stat

import pytest

from refknn.files import whole_file, write_spreadsheet, write_vectors

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and devices")


def test_an_interrupted_write_leaves_the_old_file_alone(saved, tmp_path):
    path = saved("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@posix
def test_links_and_permissions_survive(saved, tmp_path):
    target, link, new = saved("old"), tmp_path / "link.csv", tmp_path / "new.csv"
    write_vectors(new, [[1]])
    assert new.stat().st_mode == target.stat().st_mode
    target.chmod(0o640)
    link.symlink_to(target)
    write_vectors(link, [[1, 2]])
    assert link.is_symlink() and target.read_text() == "1,2\n"
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


@posix
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_vectors(tmp_path / "pipe", [[1, 2]])
        assert reader.read() == b"1 2\n"


@posix
def test_redirected_stdout_keeps_its_order(capfd):
    print("before")
    write_vectors("/dev/stdout", [[1, 2]])
    print("after")
    assert capfd.readouterr().out == "before\n1 2\nafter\n"


@pytest.mark.parametrize("name", ["absent/v.csv", ""])
def test_an_error_names_the_path_asked_for(tmp_path, name):
    with pytest.raises(OSError) as caught:
        write_vectors(tmp_path / name, [[1]])
    assert caught.value.filename == str(tmp_path / name)


def test_no_text_becomes_a_formula(tmp_path):
    path = tmp_path / "labels.csv"
    write_spreadsheet(path, [["=1+1", " @x", "-1", -1, 0.5, 'a"b'], ["é"]])
    expected = '\ufeff"\'=1+1","\' @x","\'-1",-1,0.5,"a""b"\n"é"\n'
    assert path.read_text(encoding="utf-8") == expected
