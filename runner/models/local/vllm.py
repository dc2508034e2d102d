"""A vLLM engine that this process starts and stops. It batches concurrent requests itself."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anyio

from maze_mcp.errors import MazeError
from runner.models.base import AccessDenied, ModelOptions, current_progress
from runner.models.local.in_process import Generated, InProcessModel

_LONGEST_THAT_FITS = -1
_ENVIRONMENT = {
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    "VLLM_LOGGING_LEVEL": "WARNING",
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",  # Forking a process that has threads can hang the child.
}


class VllmModel(InProcessModel):
    def __init__(self, name: str, options: ModelOptions) -> None:
        if options.tensor_parallel_size < 1:
            raise MazeError(f"The tensor parallel size must be at least 1, not {options.tensor_parallel_size}.")
        super().__init__("vllm", name, "vllm")
        self._tensor_parallel_size = options.tensor_parallel_size
        self._engine: Any = None

    def _load(self, tokenizer: Any) -> None:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        from vllm import AsyncEngineArgs, AsyncLLMEngine

        arguments = AsyncEngineArgs(
            model=self.source,
            tensor_parallel_size=self._tensor_parallel_size,
            max_model_len=_LONGEST_THAT_FITS,
            disable_log_stats=True,
        )
        with _stdout_to_stderr():
            self._engine = AsyncLLMEngine.from_engine_args(arguments)
        self.context_window = self._engine.model_config.max_model_len

    async def _generate(self, prompt: list[int], limit: int, temperature: float | None) -> Generated:
        from vllm.inputs import tokens_input

        if self._engine.errored:
            raise AccessDenied(f"The engine of {self.name} has died. Its log above tells why.")
        outputs = self._engine.generate(tokens_input(prompt), self._sampling(limit, temperature), uuid.uuid4().hex)
        async for output in outputs:
            current_progress().on_life()
            made = output.outputs[0]
        if made.finish_reason not in ("stop", "length"):
            raise RuntimeError(f"the reply ended with {made.finish_reason}")
        return Generated(list(made.token_ids), ended=made.finish_reason == "stop")

    def _sampling(self, limit: int, temperature: float | None) -> Any:
        from vllm.sampling_params import RequestOutputKind, SamplingParams

        settings = self._engine.model_config.get_diff_sampling_param() | {"max_tokens": limit}
        if temperature is not None:
            settings["temperature"] = temperature
        return SamplingParams(**settings, detokenize=False, output_kind=RequestOutputKind.CUMULATIVE)

    async def aclose(self) -> None:
        await super().aclose()
        engine, self._engine = self._engine, None
        if engine:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(engine.shutdown)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """The engine's processes print to the stdout that they inherit, and ours is for results alone."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
