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

# Never damaged, and not looked at while the checks were written. None may get an error or a warning.
HEALTHY = {
    it.name: it
    for it in [
        Stack("ultralytics", f"{TORCH} ultralytics", "ultralytics"),
        Stack("lightning", f"{TORCH} lightning torchmetrics tensorboard", "lightning"),
        Stack("sentences", f"{TORCH} sentence-transformers faiss-cpu", "sentence_transformers"),
        Stack("timm", f"{TORCH} timm albumentations open-clip-torch", "timm open_clip"),
        Stack("graphs", f"{TORCH} torch-geometric rdkit", "torch_geometric"),
        Stack("whisper", f"{TORCH} openai-whisper", "whisper"),
        Stack("monai", f"{TORCH} monai nibabel scikit-image", "monai"),
        Stack("easyocr", f"{TORCH} easyocr", "easyocr"),
        Stack("agents", f"{TORCH} stable-baselines3 torchrl==0.7.2", "stable_baselines3 torchrl"),
        Stack("trl", f"{TORCH} trl bitsandbytes torchao==0.9.0 liger-kernel", "trl bitsandbytes"),
        Stack("spacy", "spacy cupy-cuda12x[ctk]", "spacy"),
        Stack("boosting", "xgboost lightgbm catboost scikit-learn", "xgboost catboost"),
        Stack("flax", "jax[cuda12]==0.10.2 flax numpyro", "flax numpyro"),
        Stack(
            "keras",
            "tensorflow[and-cuda]==2.17.0 tf-keras==2.17.0 tensorflow-probability==0.24.0 jupyterlab",
            "tensorflow_probability",
        ),
        Stack("numba", "numba-cuda[cu12] cuda-core nvidia-cudnn-frontend taichi", "numba.cuda taichi"),
    ]
}
