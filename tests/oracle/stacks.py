"""Whole stacks as people install them, for the random damage of mutations.py."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from oracle.installs import CACHE, SPARES


def uv(*arguments: str | Path, check: bool = True) -> bool:
    """Its cache is beside the installs, so that they share their large files through hard links."""
    program = SPARES["uv"].ensure() / "bin/uv"
    variables = os.environ | {"UV_CACHE_DIR": str(CACHE / "uv-cache"), "UV_NATIVE_TLS": "1"}
    return subprocess.run([program, "-q", *arguments], env=variables, check=check).returncode == 0


@dataclass(frozen=True)
class Stack:
    name: str
    requirements: str

    @property
    def prefix(self) -> Path:
        return CACHE / f"stack-{self.name}"

    def ensure(self) -> Path:
        done = self.prefix / ".installed"
        if not done.exists():
            print(f"installing {self.name}: {self.requirements}", file=sys.stderr, flush=True)
            self.discard()
            uv("venv", "--python", sys.executable, self.prefix)
            uv("pip", "install", "--python", self.prefix, *self.requirements.split())
            done.touch()
        return self.prefix

    def discard(self) -> None:
        shutil.rmtree(self.prefix, ignore_errors=True)


TORCH = "torch==2.6.0"
STACKS = {
    it.name: it
    for it in [
        Stack("vllm", "vllm"),
        Stack("qlora", f"{TORCH} transformers<5 peft accelerate bitsandbytes==0.45.5 setuptools"),
        Stack("paddleocr", "paddlepaddle-gpu==2.6.2 paddleocr==2.9.1 setuptools"),
        Stack("diffusers", f"{TORCH} torchvision xformers==0.0.29.post3 diffusers transformers"),
        Stack("faster-whisper", "faster-whisper nvidia-cublas-cu12"),
        Stack("tensorflow", "tensorflow[and-cuda]==2.17.0"),
        Stack("jax", "jax[cuda12]==0.10.2 optax"),
        Stack("cupy", "cupy-cuda12x[ctk] xgboost"),
        Stack("onnxruntime", "onnxruntime-gpu[cuda,cudnn]==1.23.2 onnx"),
        Stack("speech", f"{TORCH} torchaudio==2.6.0 torchvision kornia warp-lang"),
    ]
}
