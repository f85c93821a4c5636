"""Run in a real framework's Python: prints the memory settings that its own code hands to its GPU runtime."""

import contextlib
import json
import sys
from typing import Any, Dict, List, Tuple

Limit = Tuple[bool, float]
"""Whether it grows, and the fraction; 0 for none."""


def of_tensorflow() -> Dict[str, Limit]:
    import tensorflow.compat.v1 as tf
    from tensorflow.python.eager import context

    configs = {
        "eager": context.context().config,
        "a bare session": tf.Session()._config,
        "a session with settings": tf.Session(config=tf.ConfigProto(allow_soft_placement=True))._config,
    }
    # conda-forge's 2.6 cannot make a server, with or without whygpu.
    with contextlib.suppress(MemoryError):
        configs["a server"] = tf.train.Server.create_local_server(
            start=False
        ).server_def.default_session_config
    assert configs["a session with settings"].allow_soft_placement
    options = {name: it.gpu_options for name, it in configs.items()}
    return {
        name: (it.allow_growth, round(it.per_process_gpu_memory_fraction, 3)) for name, it in options.items()
    }


def of_torch() -> Dict[str, Limit]:
    """The stand-in cannot start PyTorch's runtime, so the calls into C++ are caught."""
    import torch

    assert not torch.cuda.is_initialized()
    limits: Dict[str, Limit] = {"GPU 0": (True, 0), "GPU 1": (True, 0)}
    queued: List[Any] = torch.cuda._queued_calls
    queued[:] = [it for it in queued if not it[0].__module__.startswith("torch")]
    torch._C._cuda_init = lambda: None
    torch._C._cuda_getDeviceCount = lambda: 2
    torch.cuda._exchange_device = lambda device: 0
    torch.cuda._maybe_exchange_device = lambda device: 0
    torch._C._cuda_getMemoryFraction = lambda device: 1.0
    torch._C._cuda_setMemoryFraction = lambda share, device: limits.update({f"GPU {device}": (True, share)})
    torch._C._cuda_hasPrimaryContext = lambda device: True
    torch.cuda.init()
    layer = torch.nn.Linear(1, 1).to("cpu")
    torch.cuda.is_available = lambda: False
    # Older releases cannot compile this at all.
    if torch.__version__ >= (2, 16):
        torch.compile(lambda it: layer.to(it.device)(it), backend="eager", fullgraph=True)(torch.ones(1))
    return limits


def of_jax() -> Dict[str, Limit]:
    import jax  # noqa: F401
    from jaxlib import xla_client

    options = xla_client.generate_pjrt_gpu_plugin_options()
    return {"the plugin": (options.get("preallocate") is False, options.get("memory_fraction", 0))}


print(json.dumps({"tensorflow": of_tensorflow, "torch": of_torch, "jax": of_jax}[sys.argv[1]]()))
