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
    imports: str
    """What its users import."""
    framework: str = ""
    """Empty, since a stack is judged as a whole."""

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
            # This also compiles the bytecode, which halves the time of every later import.
            subprocess.run(
                [self.prefix / "bin/python", "-c", "import " + ", ".join(self.imports.split())],
                check=False,
                capture_output=True,
                env={},
            )
            done.touch()
        return self.prefix

    def discard(self) -> None:
        shutil.rmtree(self.prefix, ignore_errors=True)


TORCH = "torch==2.6.0"
STACKS = {
    it.name: it
    for it in [
        Stack("vllm", "vllm", "torch torchvision triton vllm.entrypoints.llm vllm._C_stable_libtorch"),
        Stack(
            "qlora",
            f"{TORCH} transformers<5 peft accelerate bitsandbytes==0.45.5 setuptools",
            "torch triton transformers.modeling_utils peft bitsandbytes",
        ),
        Stack("paddleocr", "paddlepaddle-gpu==2.6.2 paddleocr==2.9.1 setuptools", "paddle paddleocr"),
        Stack(
            "diffusers",
            f"{TORCH} torchvision xformers==0.0.29.post3 diffusers transformers",
            "torch torchvision xformers.ops transformers.modeling_utils diffusers.pipelines.pipeline_utils",
        ),
        Stack("faster-whisper", "faster-whisper nvidia-cublas-cu12", "faster_whisper"),
        Stack("tensorflow", "tensorflow[and-cuda]==2.17.0", "tensorflow"),
        Stack("jax", "jax[cuda12]==0.10.2 optax", "jax optax"),
        Stack("cupy", "cupy-cuda12x[ctk] xgboost", "cupy xgboost"),
        Stack("onnxruntime", "onnxruntime-gpu[cuda,cudnn]==1.23.2 onnx", "onnxruntime"),
        Stack(
            "speech",
            f"{TORCH} torchaudio==2.6.0 torchvision kornia warp-lang",
            "torch torchaudio torchvision kornia warp",
        ),
    ]
}

# triton 3.2 imports setuptools without requiring it.
WHOLE_TORCH = f"{TORCH} setuptools"

# Never damaged, and not looked at while the checks were written. None may get an error or a warning.
HEALTHY = {
    it.name: it
    for it in [
        Stack("audio", f"{WHOLE_TORCH} torchaudio==2.6.0 speechbrain librosa", "torchaudio librosa"),
        Stack("fastai", f"{WHOLE_TORCH} fastai", "fastai.vision.all"),
        Stack("segmentation", f"{WHOLE_TORCH} segmentation-models-pytorch", "segmentation_models_pytorch"),
        Stack("gaussian", f"{WHOLE_TORCH} botorch pyro-ppl", "botorch pyro"),
        Stack("doctr", f"{WHOLE_TORCH} python-doctr", "doctr"),
        Stack("forecasting", f"{WHOLE_TORCH} pytorch-forecasting optuna", "pytorch_forecasting optuna"),
        Stack("evaluation", f"{WHOLE_TORCH} lm-eval accelerate transformers", "lm_eval accelerate"),
        Stack("stanza", f"{WHOLE_TORCH} stanza captum", "stanza captum"),
        Stack("chemistry", f"{WHOLE_TORCH} e3nn ase torchdiffeq", "e3nn torchdiffeq"),
        Stack("serving", f"{WHOLE_TORCH} ray[serve] gradio skorch", "ray gradio skorch"),
        Stack("newest-torch", "torch torchvision pytorch-ignite opacus", "torchvision ignite opacus"),
        Stack("equinox", "jax[cuda12]==0.10.2 equinox diffrax orbax-checkpoint", "equinox diffrax"),
        Stack("detection", f"{WHOLE_TORCH} torchvision effdet", "effdet"),
        Stack("recommenders", "tensorflow[and-cuda]==2.17.0 keras-tuner tensorflow-hub", "keras_tuner"),
        Stack("arrays", "cupy-cuda12x[ctk] dask[array] xarray cupy-xarray", "cupy dask.array cupy_xarray"),
    ]
}
