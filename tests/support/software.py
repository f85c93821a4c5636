"""Miniatures of toolkits, environments and frameworks, laid out as the real ones were seen to be."""

import json
from dataclasses import dataclass
from pathlib import Path

from support import binaries
from support.binaries import Library
from support.driver import write

MATH = ["cublas", "cufft", "curand", "cusolver", "cusparse"]

# What each toolkit's own libraries have code for.
TOOLKIT_CODE = {
    8: "sm_20 sm_30 sm_35 sm_50 sm_60 compute_60",
    9: "sm_30 sm_35 sm_50 sm_60 sm_70 compute_70",
    10: "sm_30 sm_35 sm_50 sm_60 sm_70 sm_75 compute_70",
    11: "sm_35 sm_50 sm_60 sm_70 sm_75 sm_80 compute_80",
    12: "sm_50 sm_60 sm_70 sm_80 sm_90 compute_90",
    13: "sm_75 sm_80 sm_90 sm_100 sm_120 compute_120",
    14: "sm_90 sm_100 sm_120",
}

CUDNN_PARTS = {
    8: ["ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train"],
    9: ["graph", "ops", "cnn", "adv", "engines_precompiled", "engines_runtime_compiled", "heuristic"],
}


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def cuda_number(cuda: str) -> int:
    return numbers(cuda)[0] * 1000 + numbers(cuda)[1] * 10


def suffixes(cuda: str) -> dict[str, str]:
    """What follows ".so." for each library of a toolkit."""
    major = str(numbers(cuda)[0])
    if numbers(cuda) <= (10, 0):
        return dict.fromkeys(["cudart", "cupti", *MATH], cuda)
    if major == "10":
        return {"cudart": cuda, "cupti": cuda} | dict.fromkeys(["cublasLt", *MATH], "10")
    common = {"cublas": major, "cublasLt": major, "curand": "10"}
    if major == "11":
        cusolver = "10" if cuda == "11.0" else "11"
        return common | {
            "cudart": "11.0",
            "cupti": cuda,
            "cufft": "10",
            "cusolver": cusolver,
            "cusparse": "11",
        }
    older = str(int(major) - 1)
    return common | {
        "cudart": major,
        "cupti": major,
        "nvJitLink": major,
        "cufft": older,
        "cusolver": older,
        "cusparse": "12",
    }


def cuda_library(stem: str, cuda: str) -> Library:
    soname = f"lib{stem}.so.{suffixes(cuda)[stem]}"
    library = Library(soname, version=soname, returns={f"{stem}Create": 0}, runpath="$ORIGIN")
    if stem == "cublas":
        library.gpu_code = [TOOLKIT_CODE[numbers(cuda)[0]]]
    if stem == "cublasLt":
        library.returns["cublasLtGetCudartVersion"] = cuda_number(cuda)
    dependency = {"cublas": "cublasLt", "cusparse": "nvJitLink", "cusolver": "cublas"}.get(stem)
    if dependency in suffixes(cuda) and numbers(cuda) >= (11, 0):
        library.needs = [cuda_library(dependency, cuda)]
        library.calls = [f"{dependency}Create"]
        library.runpath = "$ORIGIN:$ORIGIN/../../cublas/lib:$ORIGIN/../../nvjitlink/lib"
    return library


def cuda_libraries(folder: Path, cuda: str, *, cupti: bool = True) -> Path:
    for stem in suffixes(cuda):
        if stem != "cupti" or cupti:
            library = cuda_library(stem, cuda)
            library.install(
                folder, f"libcudart.so.{cuda}.99" if stem == "cudart" else library.soname + ".3.99"
            )
    return folder


def toolkit(root: Path, cuda: str) -> Path:
    """As NVIDIA's installer leaves it: with a compiler, and CUPTI off to one side."""
    cuda_library("cupti", cuda).install(root / "extras/CUPTI/lib64")
    for name in ["nvcc", "ptxas"]:
        binaries.tool(root / "bin" / name, f"Cuda compilation tools, release {cuda}, V{cuda}.99")
    for name in ["nvvm/libdevice/libdevice.10.bc", "nvvm/bin/cicc", "include/cuda_runtime.h"]:
        write(root / name)
    return cuda_libraries(root / "lib64", cuda, cupti=False)


def cudnn_main(major: int) -> Library:
    return Library(
        f"libcudnn.so.{major}", version=f"libcudnn.so.{major}", returns={"cudnnCreate": 0}, runpath="$ORIGIN"
    )


def cudnn(folder: Path, version: str, cuda: str, *, full_names: bool = True, code: str = "") -> None:
    major, minor, patch = numbers(version)
    libraries = [cudnn_main(major)]
    libraries += [
        Library(f"libcudnn_{part}.so.{major}", runpath="$ORIGIN") for part in CUDNN_PARTS.get(major, [])
    ]
    holder = libraries[1] if len(libraries) > 1 else libraries[0]
    holder.returns["cudnnGetVersion"] = major * (10000 if major >= 9 else 1000) + minor * 100 + patch
    holder.returns["cudnnGetCudartVersion"] = cuda_number(cuda)
    libraries[{8: 1, 9: 2}.get(major, 0)].gpu_code = [code or TOOLKIT_CODE[numbers(cuda)[0]]]
    for library in libraries:
        library.install(folder, f"{library.soname}.{minor}.{patch}" if full_names else "")


@dataclass
class Environment:
    prefix: Path
    site: Path
    python: Path

    @property
    def lib(self) -> Path:
        return self.prefix / "lib"

    def conda_record(self, name: str, version: str, build: str, **contents: list[str]) -> None:
        write(self.prefix / f"conda-meta/{name}-{version}-{build}.json", json.dumps(contents, indent=4))


def plain_python(prefix: Path, version: str, rpath: str = "") -> Environment:
    binaries.python_program(prefix / f"bin/python{version}", rpath)
    for alias in ["python", f"python{version[0]}"]:
        (prefix / "bin" / alias).symlink_to(f"python{version}")
    write(prefix / f"lib/python{version}/os.py")
    site = prefix / f"lib/python{version}/site-packages"
    write(site / "pip/__init__.py")
    return Environment(prefix, site, prefix / "bin/python")


def conda_environment(prefix: Path, version: str = "3.8") -> Environment:
    write(prefix / "conda-meta/history")
    return plain_python(prefix, version, "$ORIGIN/../lib")


def dist_info(
    site: Path, name: str, version: str, files: list[Path], *, requires: str = "", installer: str = "pip"
) -> None:
    folder = site / f"{name.replace('-', '_')}-{version}.dist-info"
    write(
        folder / "RECORD", "".join(f"{it.relative_to(site)},sha256=x,{it.stat().st_size}\n" for it in files)
    )
    write(
        folder / "METADATA", f"Name: {name}\n" + "".join(f"Requires-Dist: {it}\n" for it in requires.split())
    )
    write(folder / "INSTALLER", installer + "\n")


WHEEL_FOLDERS = {
    "cudart": "cuda_runtime",
    "cupti": "cuda_cupti",
    "cublasLt": "cublas",
    "nvJitLink": "nvjitlink",
}


def cudnn_wheel(site: Path, version: str, cuda: str, code: str = "") -> None:
    folder = site / "nvidia/cudnn/lib"
    cudnn(folder, version, cuda, full_names=False, code=code)
    # Real wheels differ in size, which is how a record tells whose file is there.
    with (folder / f"libcudnn.so.{version[0]}").open("ab") as file:
        file.write(bytes(numbers(cuda)[0]))
    dist_info(site, f"nvidia-cudnn-cu{numbers(cuda)[0]}", version + ".1", sorted(folder.iterdir()))


def nvidia_wheels(site: Path, cuda: str, cudnn_version: str) -> None:
    wheels: dict[str, list[Path]] = {}
    for stem in suffixes(cuda):
        part = WHEEL_FOLDERS.get(stem, stem)
        wheels.setdefault(part, []).append(cuda_library(stem, cuda).install(site / "nvidia" / part / "lib"))
    for part, files in wheels.items():
        dist_info(site, f"nvidia-{part}-cu{numbers(cuda)[0]}", cuda + ".99", files)
    cudnn_wheel(site, cudnn_version, cuda)


def wheel_run_path(up: str, without: str = "") -> str:
    parts = {WHEEL_FOLDERS.get(stem, stem) for stem in [*suffixes("12.4"), "cudnn"]} - {without}
    return ":".join(f"$ORIGIN/{up}/nvidia/{part}/lib" for part in sorted(parts))


TENSORFLOW_BUILDS = {
    "1.2.1": ("8.0", 5, "sm_30 sm_35 sm_52 compute_30 compute_52"),
    "1.11.0": ("9.0", 7, "sm_35 sm_52 sm_60 sm_61 sm_70 compute_70"),
    "1.14.0": ("10.0", 7, "sm_35 sm_52 sm_60 sm_61 sm_70 compute_70"),
    "1.15.5": ("10.0", 7, "sm_35 sm_52 sm_60 sm_61 sm_70 compute_70"),
    "2.2.0": ("10.1", 7, "sm_35 sm_52 sm_60 sm_61 sm_70 compute_70"),
    "2.4.1": ("11.0", 8, "sm_35 sm_50 sm_60 sm_70 sm_75 sm_80 compute_80"),
    "2.10.1": ("11.2", 8, "sm_35 sm_50 sm_60 sm_70 sm_75 sm_80 compute_80"),
    "2.21.0": ("12.5", 9, "sm_60 sm_70 sm_80 sm_89 sm_90 compute_90"),
}


def tensorflow_config(version: str, cuda: str, cudnn_major: int) -> str:
    settings = {"CUDA": cuda, "CUDNN": str(cudnn_major)}
    if numbers(version) >= (2, 3):
        settings |= {stem.upper(): suffixes(cuda)[stem] for stem in ["cudart", *MATH]}
    elif numbers(version) >= (1, 14):
        settings["CUDA_LIB"] = suffixes(cuda)["cublas"]
    return "".join(f'#define TF_{name}_VERSION "{value}"\n' for name, value in settings.items())


def tensorflow(
    site: Path,
    version: str,
    *,
    package: str = "",
    cuda: bool = True,
    run_path: str = "",
    installer: str = "pip",
) -> Path:
    """Returns the extension module. Up to 1.13 it links CUDA; from 2.8 it has a RUNPATH."""
    toolkit_version, cudnn_major, code = TENSORFLOW_BUILDS[version]
    write(site / "tensorflow/__init__.py")
    core = site / ("tensorflow_core" if version == "1.15.5" else "tensorflow")

    def with_path(library: Library, path: str) -> Library:
        setattr(library, "runpath" if numbers(version) >= (2, 8) else "rpath", path)
        return library

    opener = {"_ZN10tensorflow8internal11LoadLibraryEPKcPPv": 0}
    framework = with_path(Library("libtensorflow_framework.so.2", returns=opener), run_path or "$ORIGIN/")
    wrapper = with_path(Library("_pywrap_tensorflow_internal.so", needs=[framework]), "$ORIGIN/:$ORIGIN/..")
    if cuda:
        wrapper.gpu_code = [code] * 3
        if numbers(version) < (1, 14):
            wrapper.needs += [cuda_library(stem, toolkit_version) for stem in ["cudart", *MATH]]
            wrapper.needs += [cudnn_main(cudnn_major), Library("libcuda.so.1")]
    if version != "1.2.1":
        write(core / "python/platform/build_info.py", f"is_cuda_build = {cuda}\n")
        header = core / "include/external/local_config_cuda/cuda/cuda/cuda_config.h"
        write(
            header,
            tensorflow_config(version, toolkit_version, cudnn_major)
            if cuda
            else '#define TF_CUDA_VERSION ""\n',
        )
    files = [framework.install(core), wrapper.install(core / "python")]
    name = package or ("tensorflow-gpu" if cuda and numbers(version) < (2, 1) else "tensorflow")
    dist_info(
        site,
        name,
        version,
        files,
        requires="nvidia-cudnn-cu12>=9.3" if numbers(version) >= (2, 15) else "",
        installer=installer,
    )
    return files[1]


def torch(
    site: Path,
    version: str,
    cuda: str | None,
    code: str = "",
    *,
    cudnn_version: str = "9.1.0",
    installer: str = "pip",
) -> Path:
    """Returns the package's folder. Its libraries reach NVIDIA's wheels through RPATH, as PyPI's do."""
    folder = site / "torch"
    preloads = "".join(
        f'    ("{WHEEL_FOLDERS.get(it, it)}", "lib{it}.so.*[0-9]"),\n'
        for it in [
            "cublasLt",
            "cublas",
            "cudnn",
            "cudart",
            "cufft",
            "curand",
            "nvJitLink",
            "cusparse",
            "cusolver",
        ]
    )
    write(folder / "__init__.py", f"libraries = [\n{preloads}]\n")
    version_file = write(
        folder / "version.py",
        f"__version__ = '{version}'\ncuda: Optional[str] = {cuda!r}\nhip: Optional[str] = None\n",
    )
    rpath = wheel_run_path("../..") + ":$ORIGIN"
    main = Library("libtorch_cpu.so", rpath=rpath)
    global_dependencies = Library("libtorch_global_deps.so", rpath=rpath)
    if cuda:
        stems = ["cudart", "cublas", "cufft", "curand", "cusparse"]
        needs = [*(cuda_library(stem, cuda) for stem in stems), cudnn_main(numbers(cudnn_version)[0])]
        calls = [f"{stem}Create" for stem in [*stems, "cudnn"]]
        main = Library("libtorch_cuda.so", needs, rpath, calls=calls, gpu_code=[code, code + " sm_89", code])
        global_dependencies.needs = [cuda_library("cudart", cuda)]
        Library("libtorch_cuda_linalg.so", [cuda_library("cusolver", cuda)], rpath).install(folder / "lib")
    files = [version_file, main.install(folder / "lib"), global_dependencies.install(folder / "lib")]
    tag = site.parent.name.removeprefix("python").replace(".", "")
    Library(needs=[main], rpath="$ORIGIN/lib").write(folder / f"_C.cpython-{tag}-x86_64-linux-gnu.so")
    requires = f"nvidia-cudnn-cu{numbers(cuda)[0]}=={cudnn_version}.1" if cuda else ""
    dist_info(site, "torch", version.split("+")[0], files, requires=requires, installer=installer)
    return folder
