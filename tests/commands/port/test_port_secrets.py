"""No password or token gets through `port`, and its output is no more readable than its input."""

import os
import random
import stat
import string
import struct

import pytest

from support.driver import write
from support.exports import environment

TARGET = ("--gpu", "A10", "--driver", "535")
# Made up. The first has no shape that could give it away.
WORD = "SECRET"
RANDOM = "q7ZkP2xWm9RtB4vLc8Hd"
HEX = "0f3a9c1e7b5d2468ace013579bdf0246"
UUID = "0f3a9c1e-7b5d-2468-ace0-13579bdf0246"


def ported(server, text):
    return server.report("port", "-", *TARGET, stdin=text.encode()).json


def with_variables(*lines):
    return "name: lab\ndependencies:\n  - six\nvariables:\n" + "".join(f"  {it}\n" for it in lines)


@pytest.mark.parametrize(
    "text",
    [
        environment("six", channels=f"https://mirror.example/t/{WORD}/private"),
        environment("six", channels=f"https://mirror.example/packages/t/{WORD}/private"),
        environment("six", channels=f"mirror.example/t/{WORD}/private"),
        environment("six", channels=f"https://ann:{WORD}@mirror.example/private"),
        environment("six", pip=(f"--extra-index-url https://{WORD}@mirror.example/simple", "tqdm")),
        f"-i https://ann:it's{WORD}@mirror.example/simple\nsix\n",
        f"-i https://ann@lab.example:a/{WORD}@mirror.example/simple\nsix\n",
        f"-i https://ann:${WORD}word@mirror.example/simple\nsix\n",
        f"six  # from https://mirror.example/six?token={WORD}\n",
        f"six  # from https://mirror.example/six?code={RANDOM}\n",
        f"six  # from https://mirror.example/six#access_token={WORD}\n",
        f"six  # pip install --proxy ann:{WORD}@proxy.example:3128\n",
        f"tool @ git+https://oauth2:{WORD}@git.example/tool.git@main\n",
        f"@EXPLICIT\nhttps://mirror.example/t/{WORD}/lab/linux-64/six-1.16.0-py_0.conda\n",
        f"dependencies:\n  - https://ann:{WORD}@mirror.example/ ???\n",
        f'dependencies:\n  - six\nchannels: ["https:\\x2f/mirror.example/t/{WORD}/lab"]\n',
        f"dependencies: [six]\nchannels: [https://mirror.example/{RANDOM}/lab, conda-forge]\n",
        f"-i https://mirror.example/{HEX}/simple\nsix\n",
        f"-i https://mirror.example/F/lab/auth/{UUID}/python/\nsix\n",
        f"tool @ https://mirror.example/{RANDOM}/tool-1.0-py3-none-any.whl\n",
        f"six  # on mirror.example, export HF_TOKEN='{WORD} {WORD}'\n",
        f"six  # mirror.example 密码：{WORD}\n",
        f"six  # the key for mirror.example is {HEX}\n",
        f"six  # mirror.example: hf_{RANDOM}\n",
        f"six --config-settings=mirror.example-password={WORD}\n",
        f"six\nexport MIRROR=a.example API_KEY={WORD}\n",
        with_variables(f"PIP_INDEX_URL: https://ann:{WORD}@mirror.example/simple"),
        with_variables("HOST: a.example", f"# HF_TOKEN: {WORD}"),
        with_variables("HOST: a.example", "DEPLOY_KEY: |", f"  {WORD}", f"  {WORD}"),
        with_variables("HOST: a.example", f"OPTIONS: --user ann --password {WORD}"),
        with_variables("HOST: a.example", f'CONFIG: \'{{"apiKey": "{WORD}"}}\''),
        *(
            with_variables("HOST: a.example", it)
            for it in [
                f'HEADER: "Authorization: Bearer {WORD}"',
                f'HEADER: "Authorization: Token {HEX}"',
                f'HEADERS: "Authorization=Basic {WORD}="',
                f"HEADER: Bearer {WORD}",
                f"SSHPASS: {WORD}",
                f"PRIMARY_API_KEY: {WORD}",
                f"MASK_SERVICE_TOKEN: {WORD}",
                f"OPENAIKEY: {WORD}",
                f"DATABASE: jdbc:oracle:thin:ann/{WORD}@db:1521/lab",
            ]
        ),
        f"six  # curl -u ann:{WORD} https://mirror.example/six\n",
        *(
            f"six  # curl {login} https://mirror.example/six\n"
            for login in [
                f"-uann:{WORD}",
                f'-uann:"{WORD}"',
                f"-uann:'a {WORD}'",
                f"-u 1001:{WORD}",
                f"-uann.lee@lab.org:{WORD}",
                f"--user=ann:{WORD}",
                f"-sSLu ann:{WORD}",
                f"-U ann:{WORD}",
                f"--proxy-user ann:{WORD}",
                f"-u'ann:{WORD}'",
                f'--user="ann:{WORD}"',
            ]
        ),
        *(
            f"-i https://{login}@{host}/simple\nsix  # a.example\n"
            for login in [f"ann:12/{WORD}", f"ann:a/b@{WORD}", f"ann:/{WORD}", f"ann:a/b/{WORD}"]
            for host in ["mirror", "10.0.0.7:8080", "mirror.example"]
        ),
        f"-i https://ann.lee:12/{WORD}@mirror.example/simple\nsix\n",
        f"-i https://ann:12/{WORD}@mirror.example/simple\nsix\n",
        f"-i https://ann:12/ab/{WORD}@mirror/simple\nsix  # a.example\n",
        f"-i https://ann.lee:12/{WORD}@mirror/simple\nsix  # a.example\n",
        f"-i https://ann:p@ss/{WORD}@mirror.example/simple\nsix\n",
        f"tool @ https://mirror.example/tool-1.0-py3-none-any.whl?code={WORD}\n",
        with_variables("- HOST=a.example", f"- HF_TOKEN={WORD}"),
        f"dependencies: [six]\nvariables: {{HOST: a.example, HF_TOKEN: {WORD}}}\n",
        f"dependencies: [six]\nmirror: a.example\ncredentials:\n  ann: {WORD}\n",
    ],
)
def test_a_secret_is_never_printed(server, text):
    for options in [["--json"], ["-v"]]:
        done = server.run("port", "-", *TARGET, *options, stdin=text.encode())
        assert not [it for it in [WORD, RANDOM, HEX, UUID] if it in done.stdout + done.stderr]
        assert ".example" in done.stdout + done.stderr
        assert "unchanged" not in done.stderr


def test_a_secret_variable_is_dropped_and_named(server):
    secrets = {
        "HF_TOKEN": "abc", "WANDB_API_KEY": "abc", "PGPASSWORD": "123456", "db_pass": "abc",
        "AWS_SECRET_ACCESS_KEY": f"/{RANDOM}", "SLACK_WEBHOOK_URL": "https://hooks.example/a",
        "WANDB": HEX, "HUB": f"hf_{RANDOM}",
    }  # fmt: skip
    others = [
        "TOKENIZERS_PARALLELISM: off", "MAX_TOKENS: 512", "HF_HUB_DISABLE_IMPLICIT_TOKEN: 1",
        "PAD_TOKEN: <pad>", "SORT_KEY: name", "KEY_FRAMES: 3", "PROXY_BYPASS: lab", "VALKEY_PORT: 6379",
        "HF_TOKEN_PATH: /srv/token", "GOOGLE_APPLICATION_CREDENTIALS: /srv/key.json", "API_KEY: ${API_KEY}",
        f"CUDA_VISIBLE_DEVICES: GPU-{UUID}", "MODEL: Qwen2VLForConditionalGeneration", f"GIT_COMMIT: {HEX}",
    ]  # fmt: skip
    report = ported(server, with_variables(*(f"{name}: {it}" for name, it in secrets.items()), *others))
    assert report["contents"] == with_variables(*others)
    assert [(it["package"], it["action"], it["from"]) for it in report["changes"]] == [
        (name, "dropped", None) for name in secrets
    ]


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("pypi.fury.io/Secret/lab/", "pypi.fury.io/${PYPI_FURY_IO_TOKEN}/lab/"),
        ("dl.cloudsmith.io/secret/lab/ml/", "dl.cloudsmith.io/${DL_CLOUDSMITH_IO_TOKEN}/lab/ml/"),
        ("packagecloud.io/priv/secret/lab/ml/", "packagecloud.io/priv/${PACKAGECLOUD_IO_TOKEN}/lab/ml/"),
        ("pypi.anaconda.org/t/secret/lab/simple", "pypi.anaconda.org/lab/simple"),
    ],
)  # fmt: skip
def test_an_index_keeps_a_place_for_its_token(server, given, wanted):
    contents = ported(server, f"-i https://{given}\nsix\n")["contents"]
    assert contents == f"-i https://{wanted}\nsix\n"
    assert ported(server, contents)["contents"] == contents


@pytest.mark.parametrize(
    "line",
    [
        "bar @ git+https://gitlab:8443/team/bar.git@v1.0.post1",
        "bar @ git+http://gitea:3000/team/bar@release.candidate",
        "six  # pip install --user git+https://git.example/a/b.git",
        "six  # docker run -u 1000:1000",
        "six  # Bearer tokens are needed",
    ],
)
def test_what_only_resembles_a_login_stays(server, line):
    assert ported(server, line + "\n")["contents"] == line + "\n"


def test_most_tokens_are_told_by_their_shape_alone(server):
    dice = random.Random(1)
    tokens = ["".join(dice.choices(string.ascii_letters + string.digits, k=20)) for _ in range(500)]
    tokens += ["".join(dice.choices(string.ascii_lowercase + string.digits, k=32)) for _ in range(500)]
    text = "".join(f"-f https://mirror.example/{it}/wheels/\n" for it in tokens) + "six\n"
    contents = ported(server, text)["contents"]
    assert sum(it in contents for it in tokens) < len(tokens) / 50


def test_what_only_looks_like_a_secret_stays(server):
    commit = HEX + HEX[:8]
    lines = [
        "--extra-index-url https://pypi.fury.io/arrow-nightlies/",
        "--extra-index-url https://dl.cloudsmith.io/public/lab/ml/python/simple/",
        f"--extra-index-url https://wheels.example/{commit}",
        f"--extra-index-url https://pkgs.dev.azure.com/lab/{UUID}/_packaging/ml/pypi/simple/",
        f"a @ https://mirror.example/pypi/packages/0f/3a/{HEX}/a-1.0-py3-none-any.whl#sha256={HEX}",
        f"b @ git+https://git.example/lab/GroundedSegmentAnything@{commit}#egg=b&subdirectory=auth",
        f"c @ https://git.example/lab/c/archive/{commit}.zip",
        "d @ https://github.com/lab/auth/releases/download/v1/d-1+cu12torch2.4cxx11abiFALSE-py3-none-any.whl",
        "e @ https://hf-mirror.com/lab/Qwen3VL30BA3BInstructFP8/resolve/main/e-1.0-py3-none-any.whl",
        "tiktoken==0.5.1  # tiktoken: needed by the chat model",
        f"google-auth==2.1 --hash=sha256:{HEX}",
        "hf_transfer",
        "sk-video  # google-auth=2.1",
    ]
    assert ported(server, "\n".join(lines))["contents"].splitlines() == lines
    contents = ported(server, environment("google-auth=2.1=py_0", "SecretStorage=3", "tiktoken=*=py*"))[
        "contents"
    ]
    assert "  - google-auth=2.1\n  - SecretStorage=3\n  - tiktoken=*=py*\n" in contents


def mode_of(file):
    return stat.S_IMODE(file.stat().st_mode)


@pytest.fixture
def usual_umask():
    former = os.umask(0o022)
    yield
    os.umask(former)


@pytest.mark.usefixtures("usual_umask")
@pytest.mark.parametrize("through_link", [False, True])
@pytest.mark.parametrize(
    ("source", "old", "wanted"),
    [
        (0o600, None, 0o600),
        (0o444, None, 0o644),
        (0o640, 0o666, 0o640),
        (0o644, 0o600, 0o600),
        (0o664, 0o660, 0o660),
    ],
)
def test_the_output_is_no_more_readable_than_the_input_or_the_old_file(
    server, source, old, wanted, through_link
):
    write(server.home / "old.txt", "six\n").chmod(source)
    output = server.home / "new.txt"
    if old is not None or through_link:
        write(output, "tqdm\n").chmod(old or 0o644)
    (server.home / "link.txt").symlink_to("new.txt")
    server.run("port", "old.txt", "-o", "link.txt" if through_link else "new.txt", *TARGET)
    assert (mode_of(output), output.read_text()) == (wanted, "six\n")


@pytest.mark.usefixtures("usual_umask")
def test_an_access_list_does_not_turn_into_access_for_the_group(server):
    write(server.home / "old.txt", "six\n")
    output = write(server.home / "new.txt")
    # The owner and user 4321 may read; the group and the others may not. The mode then shows 0640.
    entries = [(0x01, 6, -1), (0x02, 4, 4321), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *it) for it in entries)
    try:
        os.setxattr(output, "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no access lists")
    server.run("port", "old.txt", "-o", "new.txt", *TARGET)
    assert os.getxattr(output, "system.posix_acl_access") == acl
    server.run("port", "new.txt", "-o", "copy.txt", *TARGET)
    assert mode_of(server.home / "copy.txt") == 0o600


@pytest.mark.usefixtures("usual_umask", "torch")
def test_a_snapshot_stays_as_private_as_it_was(server):
    write(server.home / "a.json").chmod(0o600)
    server.run("snapshot", "-o", "a.json")
    server.run("snapshot", "--snapshot", "a.json", "-o", "b.json")
    assert [mode_of(server.home / it) for it in ["a.json", "b.json"]] == [0o600, 0o600]
    assert "whygpu_snapshot" in (server.home / "b.json").read_text()
