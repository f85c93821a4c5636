"""Run by `whygpu verify` in the environment's own Python, from 2.7 on: python -c THIS FRAMEWORK.
For any other package it is: python -c THIS import MODULE...

Each line that starts with the mark has four fields: the task, the GPU, how it went, and a detail.
"""

import os
import re
import sys

MYPY = False
if MYPY:
    from typing import Any, Callable, List

MARK = "@whygpu"
SIDE = 64
CHANNELS = 8
IMAGE = 12
KERNEL = 3
# The inputs are small whole numbers, exact even in TF32. cuDNN's FFT and Winograd methods still round.
TOLERANCE = 0.25


def say(task, gpu, status, detail=""):
    # type: (str, Any, str, Any) -> None
    text = " ".join(re.sub("\x1b\\[[0-9;]*m", "", str(detail)).split())[:2000]
    line = "\n%s\t%s\t%s\t%s\t%s\n" % (MARK, task, gpu, status, text)
    # Bytes, since sys.stdout may take only ASCII.
    os.write(1, line if isinstance(line, bytes) else line.encode("utf-8", "replace"))


def words_of(error):
    # type: (Exception) -> str
    try:
        return "%s: %s" % (type(error).__name__, error)
    except UnicodeError:
        return repr(error)


def numbers(seed, *shape):
    # type: (int, *int) -> Any
    if not shape:
        return float(seed * seed // 3 % 7 - 3)
    return [numbers(seed * 5 + index + 1, *shape[1:]) for index in range(shape[0])]


def flat(nested):
    # type: (Any) -> List[float]
    return [it for part in nested for it in flat(part)] if isinstance(nested, list) else [nested]


def product_by_hand(left, right):
    # type: (Any, Any) -> Any
    return [[sum(a * b for a, b in zip(row, column)) for column in zip(*right)] for row in left]


def convolution_by_hand(image, filters):
    # type: (Any, Any) -> Any
    """The image is [row][column][channel], and the filters [row][column][channel][output]."""
    taps = [(y, x, c) for y in range(KERNEL) for x in range(KERNEL) for c in range(CHANNELS)]
    places = range(IMAGE - KERNEL + 1)

    def at(row, column, output):
        # type: (int, int, int) -> Any
        return sum(image[row + y][column + x][c] * filters[y][x][c][output] for y, x, c in taps)

    return [[[at(row, column, it) for it in range(CHANNELS)] for column in places] for row in places]


class Torch(object):
    def __init__(self):
        # type: () -> None
        import torch

        self.torch = torch

    def devices(self):
        # type: () -> List[str]
        self.torch.cuda.init()
        return ["cuda:%d" % it for it in range(self.torch.cuda.device_count())]

    def product(self, device, left, right):
        # type: (str, Any, Any) -> Any
        tensor = self.torch.tensor
        return self.torch.mm(tensor(left, device=device), tensor(right, device=device)).tolist()

    def convolution(self, device, image, filters):
        # type: (str, Any, Any) -> Any
        batch = self.torch.tensor([image], device=device).permute(0, 3, 1, 2).contiguous()
        weights = self.torch.tensor(filters, device=device).permute(3, 2, 0, 1).contiguous()
        return self.torch.nn.functional.conv2d(batch, weights).permute(0, 2, 3, 1).tolist()


class TensorFlow(object):
    """Graphs work in every version, and fail where eager code would fall back to the CPU."""

    def __init__(self):
        # type: () -> None
        import tensorflow

        self.tf = getattr(getattr(tensorflow, "compat", None), "v1", tensorflow)
        self.config = self.tf.ConfigProto(allow_soft_placement=False)
        self.config.gpu_options.allow_growth = True

    def devices(self):
        # type: () -> List[str]
        from tensorflow.python.client import device_lib

        # The first session decides whether all memory is taken.
        self.tf.Session(config=self.config).close()
        return [it.name for it in device_lib.list_local_devices() if it.device_type == "GPU"]

    def run(self, device, operation, first, second):
        # type: (str, Callable[[Any, Any], Any], Any, Any) -> Any
        with self.tf.Graph().as_default():
            # Constants would be folded on the CPU.
            inputs = [self.tf.placeholder("float32"), self.tf.placeholder("float32")]
            with self.tf.device(device):
                result = operation(*inputs)
            with self.tf.Session(config=self.config) as session:
                return session.run(result, dict(zip(inputs, [first, second]))).tolist()

    def product(self, device, left, right):
        # type: (str, Any, Any) -> Any
        return self.run(device, self.tf.matmul, left, right)

    def convolution(self, device, image, filters):
        # type: (str, Any, Any) -> Any
        return self.run(device, lambda a, b: self.tf.nn.conv2d(a, b, [1, 1, 1, 1], "VALID"), [image], filters)


class Jax(object):
    def __init__(self):
        # type: () -> None
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        self.jax = jax

    def devices(self):
        # type: () -> List[Any]
        return list(self.jax.devices("gpu"))

    def put(self, device, values):
        # type: (Any, Any) -> Any
        import numpy

        return self.jax.device_put(numpy.array(values, "float32"), device)

    def product(self, device, left, right):
        # type: (Any, Any, Any) -> Any
        return self.jax.numpy.dot(self.put(device, left), self.put(device, right)).tolist()

    def convolution(self, device, image, filters):
        # type: (Any, Any, Any) -> Any
        inputs = self.put(device, [image]), self.put(device, filters)
        layouts = "NHWC", "HWIO", "NHWC"
        convolve = self.jax.lax.conv_general_dilated
        return convolve(*inputs, window_strides=(1, 1), padding="VALID", dimension_numbers=layouts).tolist()


class CuPy(object):
    """It has no cuDNN. The convolution is made of kernels that NVRTC must compile."""

    def __init__(self):
        # type: () -> None
        import cupy

        self.arrays = cupy
        self.on = cupy.cuda.Device

    def devices(self):
        # type: () -> List[int]
        return list(range(self.arrays.cuda.runtime.getDeviceCount()))

    def product(self, device, left, right):
        # type: (int, Any, Any) -> Any
        with self.on(device):
            return self.arrays.array(left, "float32").dot(self.arrays.array(right, "float32")).tolist()

    def convolution(self, device, image, filters):
        # type: (int, Any, Any) -> Any
        side = IMAGE - KERNEL + 1
        with self.on(device):
            pixels, weights = self.arrays.array(image, "float32"), self.arrays.array(filters, "float32")
            taps = [(y, x) for y in range(KERNEL) for x in range(KERNEL)]
            terms = [pixels[y : y + side, x : x + side, :, None] * weights[y, x] for y, x in taps]
            return sum(terms[1:], terms[0]).sum(axis=2).tolist()


def field(number, value):
    # type: (int, Any) -> bytes
    """One field of a protocol buffer: a small number, or fewer than 128 bytes."""
    if isinstance(value, int):
        return bytes(bytearray([number << 3, value]))
    return bytes(bytearray([number << 3 | 2, len(value)]) + value)


def onnx_model(operation):
    # type: (bytes) -> bytes
    """c = operation(a, b) on floats of any shape, written by hand since the onnx package may not be there."""
    floats = field(2, field(1, field(1, 1)))
    node = field(1, b"a") + field(1, b"b") + field(2, b"c") + field(4, operation)
    ends = [field(number, field(1, name) + floats) for number, name in [(11, b"a"), (11, b"b"), (12, b"c")]]
    return field(1, 7) + field(7, field(1, node) + field(2, b"g") + b"".join(ends)) + field(8, field(2, 13))


class OnnxRuntime(object):
    """It counts no GPUs, so only the first is tried."""

    provider = "CUDAExecutionProvider"

    def __init__(self):
        # type: () -> None
        import onnxruntime

        self.runtime = onnxruntime

    def session(self, operation):
        # type: (bytes) -> Any
        session = self.runtime.InferenceSession(onnx_model(operation), providers=[self.provider])
        session.disable_fallback()
        return session

    def devices(self):
        # type: () -> List[str]
        return [it for it in self.session(b"MatMul").get_providers() if it == self.provider]

    def run(self, operation, first, second):
        # type: (bytes, Any, Any) -> Any
        return self.session(operation).run(None, {"a": first, "b": second})[0]

    def product(self, _, left, right):
        # type: (str, Any, Any) -> Any
        import numpy

        return self.run(b"MatMul", numpy.array(left, "float32"), numpy.array(right, "float32")).tolist()

    def convolution(self, _, image, filters):
        # type: (str, Any, Any) -> Any
        import numpy

        batch = numpy.array([image], "float32").transpose(0, 3, 1, 2).copy()
        weights = numpy.array(filters, "float32").transpose(3, 2, 0, 1).copy()
        return self.run(b"Conv", batch, weights).transpose(0, 2, 3, 1).tolist()


class CTranslate2(object):
    """It computes nothing without a model, so it is only asked for its GPUs."""

    def __init__(self):
        # type: () -> None
        import ctranslate2

        self.count = ctranslate2.get_cuda_device_count

    def devices(self):
        # type: () -> List[int]
        return list(range(self.count()))


class Paddle(object):
    def __init__(self):
        # type: () -> None
        import paddle

        self.paddle = paddle

    def devices(self):
        # type: () -> List[str]
        return ["gpu:%d" % it for it in range(self.paddle.device.cuda.device_count())]

    def tensors(self, device, *values):
        # type: (str, *Any) -> List[Any]
        self.paddle.set_device(device)
        return [self.paddle.to_tensor(it, "float32") for it in values]

    def product(self, device, left, right):
        # type: (str, Any, Any) -> Any
        return self.paddle.matmul(*self.tensors(device, left, right)).numpy().tolist()

    def convolution(self, device, image, filters):
        # type: (str, Any, Any) -> Any
        batch, weights = self.tensors(device, [image], filters)
        result = self.paddle.nn.functional.conv2d(
            batch.transpose([0, 3, 1, 2]), weights.transpose([3, 2, 0, 1])
        )
        return result.transpose([0, 2, 3, 1]).numpy().tolist()


FRAMEWORKS = {
    "torch": Torch,
    "tensorflow": TensorFlow,
    "jax": Jax,
    "cupy": CuPy,
    "onnxruntime": OnnxRuntime,
    "ctranslate2": CTranslate2,
    "paddle": Paddle,
}


def attempt(task, gpu, work, *arguments):
    # type: (str, Any, Callable[..., Any], *Any) -> Any
    say(task, gpu, "started")
    try:
        return work(*arguments)
    except Exception as error:
        say(task, gpu, "failed", words_of(error))
        return None


def compare(task, gpu, result, expected):
    # type: (str, int, Any, Any) -> None
    got, right = flat(result), flat(expected)
    wrong = [it for it in enumerate(zip(got, right)) if not abs(it[1][0] - it[1][1]) <= TOLERANCE]
    if len(got) != len(right):
        say(task, gpu, "wrong", "%d numbers, not %d" % (len(got), len(right)))
    elif wrong:
        say(task, gpu, "wrong", "[%d] = %s, not %s" % ((wrong[0][0],) + wrong[0][1]))
    else:
        say(task, gpu, "passed")


def exercise(framework, devices):
    # type: (Any, List[str]) -> None
    matrices = numbers(1, SIDE, SIDE), numbers(2, SIDE, SIDE)
    pictures = numbers(3, IMAGE, IMAGE, CHANNELS), numbers(4, KERNEL, KERNEL, CHANNELS, CHANNELS)
    tasks = [
        ("product", matrices, product_by_hand(*matrices)),
        ("convolution", pictures, convolution_by_hand(*pictures)),
    ]
    for gpu, device in enumerate(devices):
        for task, inputs, expected in tasks:
            result = attempt(task, gpu, getattr(framework, task), device, *inputs)
            if result is not None:
                compare(task, gpu, result, expected)


def import_all():
    # type: () -> List[Any]
    return [__import__(it) for it in sys.argv[2:]]


def main():
    # type: () -> None
    if sys.argv[1] == "import":
        if attempt("import", "", import_all) is not None:
            say("import", "", "passed")
        return
    framework = attempt("import", "", FRAMEWORKS[sys.argv[1]])
    if framework is None:
        return
    say("import", "", "passed")
    devices = attempt("listing", "", framework.devices)
    if devices is not None:
        say("listing", "", "passed" if devices else "failed", len(devices) or "")
        if hasattr(framework, "product"):
            exercise(framework, devices)
        elif devices:
            say("product", 0, "skipped", "needs a model")


if __name__ == "__main__":
    main()
    # Frameworks may hang or crash on their way out, which says nothing about the work.
    os._exit(0)
