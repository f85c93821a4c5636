"""Real packages compiled against PyTorch, for the installed one and for others."""

from oracle.scenarios import CU12, Scenario
from oracle.stage import Stage


def beside(spare: str, package: str, module: str, cause: str) -> Scenario:
    """`module` is imported after PyTorch, or loaded by it if it is a file."""

    def install(stage: Stage) -> None:
        parts = ["torio"] if package == "torchaudio" else []
        stage.copy_packages(spare, package + "*", "PIL", "pillow*", *parts)
        stage.variables["EXTENSIONS"] = str(next(stage.site.glob(module))) if ".so" in module else module

    return Scenario(
        f"{package} from {spare}", CU12, install, cause, "use" if cause else "lists", spares=(spare,)
    )


ABI = "extension-abi-mismatch"

EXTENSIONS = [
    beside("for-torch-2.6", "torchvision", "torchvision", ""),
    beside("for-torch-2.6", "torchaudio", "torchaudio", ""),
    beside("for-torch-2.6", "xformers", "xformers/_C.so", ""),
    beside("for-torch-2.4", "torchvision", "torchvision", ABI),
    beside("for-torch-2.4", "torchaudio", "torchaudio", ABI),
    beside("for-torch-2.4", "xformers", "xformers/_C.so", ABI),
    beside("for-torch-2.7", "torchvision", "torchvision", ABI),
    beside("for-cuda-13", "torchvision", "torchvision", "toolkit-mismatch"),
    beside("flash-attn", "flash_attn", "flash_attn_2_cuda*.so", "toolkit-mismatch"),
]
