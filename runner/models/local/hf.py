"""A Transformers model in this process. Requests that wait at the same time share each forward pass."""

import asyncio
import importlib.util
from functools import partial
from typing import Any

from maze_mcp.errors import MazeError
from runner.models.base import ModelOptions, current_progress
from runner.models.local.batching import Batcher, Generation
from runner.models.local.in_process import Generated, InProcessModel


class TransformersModel(InProcessModel):
    def __init__(self, name: str, options: ModelOptions) -> None:
        if options.batch_size < 1:
            raise MazeError(f"The batch size must be at least 1, not {options.batch_size}.")
        super().__init__("hf", name, "transformers", "torch")
        self._batch_size = options.batch_size
        self._batcher: Batcher | None = None

    def _load(self, tokenizer: Any) -> None:
        network = _Network(self.source, tokenizer)
        self.context_window = network.window
        self._batcher = Batcher(network.run, network.can_share, self._batch_size)

    async def _generate(self, prompt: list[int], limit: int, temperature: float | None) -> Generated:
        assert self._batcher
        on_token = partial(asyncio.get_running_loop().call_soon_threadsafe, current_progress().on_life)
        return await self._batcher.submit(Generation(prompt, limit, temperature, on_token))

    async def aclose(self) -> None:
        await super().aclose()
        batcher, self._batcher = self._batcher, None
        if batcher:
            await batcher.aclose()


class _Network:
    def __init__(self, source: str, tokenizer: Any) -> None:
        self._model = _load_weights(source)
        config = self._model.config.get_text_config()
        self.window: int | None = getattr(config, "max_position_embeddings", None)
        self._rotary = any(getattr(config, name, None) for name in ("rope_parameters", "rope_theta"))
        # Fine-tuned models often name their end of turn in only one of the two places.
        listed = self._model.generation_config.eos_token_id
        named = [tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
        self._end_tokens = [token for token in named if token is not None]
        self._padding = self._end_tokens[0] if self._end_tokens else 0

    def can_share(self, batch: list[Generation]) -> bool:
        """A finished row still moves on with the others, and a table of learned positions ends with the window."""
        reach = max(len(job.prompt) for job in batch) + max(job.limit for job in batch)
        in_range = self._rotary or not self.window or reach <= self.window
        return in_range and len({job.temperature for job in batch}) == 1

    def run(self, batch: list[Generation]) -> None:
        import torch
        from transformers import StoppingCriteriaList

        width = max(len(job.prompt) for job in batch)
        rows = [[self._padding] * (width - len(job.prompt)) + job.prompt for job in batch]
        mask = [[0] * (width - len(job.prompt)) + [1] * len(job.prompt) for job in batch]

        def answer_finished_rows(tokens: Any, scores: Any, **_: Any) -> Any:
            for job, made in zip(batch, tokens[:, width:], strict=True):
                ended = int(made[-1]) in self._end_tokens
                if job.future.done():
                    continue
                job.on_token()
                if ended or len(made) >= job.limit:
                    job.answer(Generated(made.tolist(), ended))
            return torch.tensor([job.future.done() for job in batch], device=tokens.device)

        self._model.generate(
            input_ids=torch.tensor(rows, device=self._model.device),
            attention_mask=torch.tensor(mask, device=self._model.device),
            max_length=width + max(job.limit for job in batch),
            max_new_tokens=None,
            num_beams=1,
            use_cache=True,
            eos_token_id=self._end_tokens or None,
            pad_token_id=self._padding,
            stopping_criteria=StoppingCriteriaList([answer_finished_rows]),
            **_sampling(batch[0].temperature),
        )


def _sampling(temperature: float | None) -> dict[str, Any]:
    if temperature is None:
        return {}
    return {"do_sample": True, "temperature": float(temperature)} if temperature > 0 else {"do_sample": False}


def _load_weights(source: str) -> Any:
    import torch
    from transformers import AutoModelForCausalLM

    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    # Most processors have no fast half precision.
    options: dict[str, Any] = {"dtype": torch.float32 if device == "cpu" else "auto", "trust_remote_code": False}
    if device == "cuda" and importlib.util.find_spec("accelerate"):
        return AutoModelForCausalLM.from_pretrained(source, device_map="auto", **options)
    return AutoModelForCausalLM.from_pretrained(source, **options).to(device)
